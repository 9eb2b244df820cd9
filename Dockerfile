# One image serves the controller and the plugin. Build it from the source with: docker build -t argobridge .
# GoReleaser sets PROGRAM=release, and supplies the program.
ARG PROGRAM=source

FROM golang:1.27 AS source
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /argobridge ./examples/argobridge

FROM scratch AS release
COPY argobridge /argobridge

FROM $PROGRAM AS program

FROM scratch
COPY --from=golang:1.27 /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=program /argobridge /usr/local/bin/argobridge
ENV PATH=/usr/local/bin
USER 65532:65532
ENTRYPOINT ["argobridge"]
