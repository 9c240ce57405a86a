# From the top of the repository: docker build -f deploy/Dockerfile -t dropmate .

FROM rust:1-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package dropmate --bin dropmate && mkdir /empty

# No shell and no package manager. The binary carries its own root certificates.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /source/target/release/dropmate /usr/local/bin/dropmate
COPY --from=build --chown=65532:65532 /empty /state
USER 65532:65532
# A file mounted at /config/bot.toml is read; without one, variables are enough.
WORKDIR /config
ENV XDG_STATE_HOME=/state DROPMATE_STATUS__LISTEN=0.0.0.0:9663
VOLUME /state
EXPOSE 9663
HEALTHCHECK --interval=30s --timeout=5s --start-period=20s CMD ["/usr/local/bin/dropmate", "status"]
ENTRYPOINT ["/usr/local/bin/dropmate"]
CMD ["run"]
