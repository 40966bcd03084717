FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH VERSION
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -tags goolm -trimpath \
    -ldflags "-s -w -X github.com/vigil/vigil/internal/app.version=$VERSION" -o /out/vigil ./cmd/vigil

FROM alpine:3.22
# What the agent's commands use. Alpine keeps only the latest version of a package, so none is pinned.
# hadolint ignore=DL3018
RUN apk add --no-cache bash ca-certificates curl tini \
    && adduser -D -u 10001 vigil \
    && install -d -o vigil -g vigil -m 700 /data
COPY --from=build /out/vigil /usr/local/bin/vigil
COPY NOTICE /usr/share/doc/vigil/NOTICE
USER 10001:10001
ENV VIGIL_HOME=/data
WORKDIR /data
VOLUME /data
HEALTHCHECK --interval=1m --timeout=10s --start-period=30s CMD ["vigil", "status"]
ENTRYPOINT ["tini", "--", "vigil"]
CMD ["run"]
