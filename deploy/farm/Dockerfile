# Build from the repository's root: docker build -f deploy/farm/Dockerfile .
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /cdp-node ./cmd/cdp-node

FROM debian:bookworm-slim AS hub
RUN useradd --create-home cdp-node && install -d -o cdp-node -g cdp-node -m 700 /data
COPY --from=build /cdp-node /usr/local/bin/
USER cdp-node
ENV CDP_NODE_HOME=/data
VOLUME /data
ENTRYPOINT ["cdp-node"]
CMD ["serve", "--hub", ":7422", "--no-browser"]

FROM hub AS worker
USER root
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates chromium fonts-liberation fonts-noto-cjk python3 \
 && rm -rf /var/lib/apt/lists/*
USER cdp-node
CMD ["serve"]
