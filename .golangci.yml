version: "2"
run:
  build-tags: [e2e]
  timeout: 30m
linters:
  default: standard
  enable: [bodyclose, errorlint, gosec, misspell, nilerr, noctx, nolintlint, revive, unconvert, usetesting]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, (io.Closer).Close, (*os.File).Close, (*os.Root).Close, (io/fs.File).Close]
    gosec:
      # Reading the files and URLs that the user names is the product's job.
      excludes: [G304, G703, G704]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      - path: _test\.go
        linters: [gosec]
      - path: _test\.go
        linters: [errcheck]
        text: Close
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/argobridge/argobridge]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
