# `make image` builds the same image with no container engine. test/dist holds the two together.
ARG GO_IMAGE=golang:1.26

FROM --platform=$BUILDPLATFORM ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
ARG VERSION=v0.0.0-dev
ARG COMMIT=unknown
ARG TRIMPATH=true
RUN --mount=type=cache,target=/root/.cache/go-build \
    go run ./hack/image/files $TARGETARCH /image && \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath=$TRIMPATH -buildvcs=false \
      -ldflags "-s -w -X mizzen.dev/mizzen/internal/process/version.Version=$VERSION -X mizzen.dev/mizzen/internal/process/version.Commit=$COMMIT" \
      -o /image/mizzen-core ./cmd/mizzen-core

FROM scratch
ARG VERSION=v0.0.0-dev
ARG COMMIT=unknown
LABEL org.opencontainers.image.title=mizzen-core org.opencontainers.image.licenses=Apache-2.0 \
      org.opencontainers.image.version=$VERSION org.opencontainers.image.revision=$COMMIT
COPY --from=build /image/ /
# A number, because the kubelet cannot check runAsNonRoot against a name.
USER 65532:65532
# Docker would add this PATH, and other builders would not.
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/tmp
WORKDIR /tmp
# Both charts, ours and KubeVela's, set args and no command.
ENTRYPOINT ["/mizzen-core"]
