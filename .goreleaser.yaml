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

dockers_v2:
  - images: ["{{ .Env.IMAGE }}"]
    tags: ["v{{ .Version }}", latest]
    platforms: [linux/amd64, linux/arm64]
    build_args:
      PROGRAM: release

changelog:
  disable: true
release:
  header: The upgrade steps are in [CHANGELOG.md]({{ trimsuffix .GitURL ".git" }}/blob/{{ .Tag }}/CHANGELOG.md).
