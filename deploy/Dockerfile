# From the top of the repository: docker build -f deploy/Dockerfile -t dropmate .

# Rust with a C compiler.
ARG BUILD_IMAGE=rust:1-slim-bookworm
# It needs libgcc and a glibc as new as the build image's, but no shell and no root certificates.
ARG RUNTIME_IMAGE=gcr.io/distroless/cc-debian12:nonroot

FROM ${BUILD_IMAGE} AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path . --bin dropmate --root /out && mkdir /empty

FROM ${RUNTIME_IMAGE}
COPY --from=build /out/bin/dropmate /usr/local/bin/dropmate
COPY --from=build --chown=65532:65532 /empty /state
USER 65532:65532
# A file mounted at /config/bot.toml is read; without one, variables are enough.
WORKDIR /config
ENV XDG_STATE_HOME=/state DROPMATE_STATUS__LISTEN=0.0.0.0:9663
VOLUME /state
EXPOSE 9663
HEALTHCHECK --interval=30s --timeout=5s --start-period=20s CMD ["/usr/local/bin/dropmate", "status"]
# The bot finishes its games on this signal. How long it may take is not the image's to say.
STOPSIGNAL SIGTERM
ENTRYPOINT ["/usr/local/bin/dropmate"]
CMD ["run"]
