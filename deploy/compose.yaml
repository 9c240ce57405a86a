# With the token in LICHESS_BOT_TOKEN: docker compose -f deploy/compose.yaml up -d --build
name: dropmate

services:
  dropmate:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    image: dropmate
    container_name: dropmate
    # Docker restarts after any exit, so the bot itself waits before a bad token is tried again.
    command: [run, --setup-error-delay, "600"]
    # With `unless-stopped`, a reload by `docker kill -s HUP` would count as a stop.
    restart: always
    # On SIGTERM the bot finishes its real-time games.
    stop_grace_period: 2h
    environment:
      # Passed on from the shell, or from deploy/.env.
      LICHESS_BOT_TOKEN:
      # DROPMATE_ENGINE__THREADS: 2
    volumes:
      - state:/state
      # - /etc/dropmate:/config:ro
    ports:
      - 127.0.0.1:9663:9663
    read_only: true
    tmpfs: /tmp
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  state:
    # The same volume as with `docker run -v dropmate:/state`.
    name: dropmate
