# From the repository's root: docker build -f deploy/Dockerfile -t brc .

# Needs cargo and a C compiler.
ARG BUILDER=docker.io/library/rust:1.95-bookworm
# Needs libgcc, and a glibc no older than the builder's.
ARG RUNTIME=gcr.io/distroless/cc-debian12

FROM ${BUILDER} AS build
WORKDIR /src
COPY . .
RUN cargo install --locked --profile dist --path . --root /out --bin brc-coord --bin brc-worker && ln -s brc-coord /out/bin/brc

FROM ${RUNTIME}
COPY --from=build /out/bin/ /usr/local/bin/
ENV PATH=/usr/local/bin:/usr/bin:/bin
# By number, so that the kubelet can tell that it is not root.
USER 65532:65532
EXPOSE 7171 7172
CMD ["brc-worker"]
