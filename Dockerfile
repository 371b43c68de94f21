ARG GO_IMAGE=golang:1.26

FROM --platform=$BUILDPLATFORM ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
ARG VERSION=v0.0.0-dev
ARG COMMIT=unknown
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build \
      -ldflags "-s -w -X mizzen.dev/mizzen/internal/process/version.Version=$VERSION -X mizzen.dev/mizzen/internal/process/version.Commit=$COMMIT" \
      -o /image/mizzen-core ./cmd/mizzen-core
# KubeVela's chart mounts nothing writable, so the image brings the folders for scratch files and logs.
RUN mkdir -p /image/etc/ssl/certs /image/var && \
    mkdir -m 1777 /image/tmp /image/var/log && \
    cp /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/

FROM scratch
LABEL org.opencontainers.image.title=mizzen-core org.opencontainers.image.licenses=Apache-2.0
COPY --from=build /image/ /
COPY LICENSE /LICENSE
# A number, because the kubelet cannot check runAsNonRoot against a name.
USER 65532:65532
ENV HOME=/tmp
WORKDIR /tmp
# Both charts, ours and KubeVela's, set args and no command.
ENTRYPOINT ["/mizzen-core"]
