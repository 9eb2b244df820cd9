# Copy this to .github/workflows/argobridge.yaml, and make the job a required check.
name: argobridge
on: pull_request
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    env:
      BASE: ${{ github.event.pull_request.base.sha }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The base revision has to be there.
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/argobridge
            ~/.cache/go-build
            ~/go/pkg/mod
          key: argobridge-${{ github.sha }}
          restore-keys: argobridge-
      - run: GOTOOLCHAIN=auto go install github.com/argobridge/argobridge/examples/argobridge@latest # Pin a commit here.
      - run: argobridge check . --base "$BASE" -o github
      - if: ${{ !cancelled() }}
        run: argobridge diff . --base "$BASE" -o markdown >>"$GITHUB_STEP_SUMMARY"
