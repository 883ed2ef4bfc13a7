ARG BUILD_IMAGE=docker.io/library/golang:1.26
# It holds the CA certificates and nothing to run. Time zones are in the binary.
ARG BASE_IMAGE=gcr.io/distroless/static-debian12:nonroot

FROM --platform=$BUILDPLATFORM $BUILD_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags="-s -w -X main.version=$VERSION" -o /daybreak ./cmd/daybreak

FROM $BASE_IMAGE
COPY --from=build /daybreak /daybreak
# A number, so that the kubelet can tell that it is not root.
USER 65532:65532
ENTRYPOINT ["/daybreak"]
