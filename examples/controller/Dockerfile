# Build from the repository's root: docker build -f examples/controller/Dockerfile -t argobridge-controller .
FROM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /controller ./examples/controller

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /controller /controller
USER 65532:65532
ENTRYPOINT ["/controller"]
CMD ["run"]
