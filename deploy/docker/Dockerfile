# From the repository's root: docker build -f deploy/docker/Dockerfile -t binsync .
FROM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
COPY pkg pkg
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /binsync ./cmd/binsync

# Cutover hooks need a shell.
FROM alpine:3.22
RUN adduser -S -D -H -u 65532 binsync && install -d -m 0700 -o 65532 /var/lib/binsync
COPY --from=build /binsync /usr/bin/binsync
USER 65532:65532
# Every command then finds /etc/binsync/binsync.yaml without -c.
WORKDIR /etc/binsync
VOLUME /var/lib/binsync
EXPOSE 9410
ENTRYPOINT ["binsync"]
CMD ["run"]
