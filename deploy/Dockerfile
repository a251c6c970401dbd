# From the project's root: docker build -f deploy/Dockerfile -t linkwren .
FROM rust:1.95-bookworm AS build
RUN rustup target add wasm32-unknown-unknown
WORKDIR /src
COPY . .
RUN cargo build --locked --release && mkdir -m 700 /data

# It has the C library, root certificates and /tmp, and no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /src/target/release/linkwren /usr/local/bin/linkwren
COPY --from=build --chown=nonroot:nonroot /data /data
ENV LINKWREN_DATA_DIR=/data LINKWREN_LISTEN=0.0.0.0:3000
VOLUME /data
EXPOSE 3000
ENTRYPOINT ["/usr/local/bin/linkwren"]
