version: 2
project_name: argobridge

builds:
  - main: ./examples/argobridge
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    ignore:
      - {goos: windows, goarch: arm64}
    flags: [-trimpath]
    ldflags: -s -w -X github.com/argobridge/argobridge/examples/internal/cli.release=v{{ .Version }}
    mod_timestamp: "{{ .CommitTimestamp }}"

# action/install.sh goes by these names.
archives:
  - name_template: argobridge_{{ .Version }}_{{ .Os }}_{{ .Arch }}
    formats: [tar.gz]
    files: [LICENSE, README.md, CHANGELOG.md]
checksum:
  name_template: checksums.txt

dockers:
  - image_templates: ["{{ .Env.IMAGE }}:v{{ .Version }}-amd64"]
    use: buildx
    build_flag_templates: [--platform=linux/amd64, --build-arg=PROGRAM=release]
  - image_templates: ["{{ .Env.IMAGE }}:v{{ .Version }}-arm64"]
    goarch: arm64
    use: buildx
    build_flag_templates: [--platform=linux/arm64, --build-arg=PROGRAM=release]
docker_manifests:
  - name_template: "{{ .Env.IMAGE }}:v{{ .Version }}"
    image_templates: ["{{ .Env.IMAGE }}:v{{ .Version }}-amd64", "{{ .Env.IMAGE }}:v{{ .Version }}-arm64"]

changelog:
  disable: true
release:
  header: The upgrade steps are in CHANGELOG.md.
