# Build from the repository's root: docker build -f examples/controller/Dockerfile -t argobridge-controller .
FROM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /argobridge ./examples/argobridge

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /argobridge /argobridge
USER 65532:65532
ENTRYPOINT ["/argobridge", "controller"]
CMD ["run"]
