name: argobridge
description: Check a pull request to an Argo CD repository, and say what it will do to the cluster.
inputs:
  version:
    description: The release to install, such as v0.3.0.
    required: true
  sha256:
    description: The checksum of the release's archive. Without it, the release's own checksums.txt is trusted.
    default: ""
  path:
    description: The directory to check.
    default: .
  base:
    description: The revision that is deployed. Check it out too, as with fetch-depth 0.
    default: ${{ github.event.pull_request.base.sha }}
  args:
    description: Further flags for both check and diff, separated by white space.
    default: ""
  releases-url:
    description: Where the releases are, for a mirror.
    default: https://github.com/argobridge/argobridge/releases/download
runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/action/install.sh"'
      env:
        VERSION: ${{ inputs.version }}
        SHA256: ${{ inputs.sha256 }}
        RELEASES_URL: ${{ inputs.releases-url }}
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/action/run.sh"'
      env:
        CHECKED_PATH: ${{ inputs.path }}
        BASE: ${{ inputs.base }}
        ARGS: ${{ inputs.args }}
