#!/usr/bin/env bash
# Installs a release of argobridge for the later steps of a job, if its checksum is right.
set -euo pipefail

fail() {
  echo "::error::$1"
  exit 1
}

[[ $VERSION =~ ^v?[0-9][0-9A-Za-z.+-]*$ ]] || fail "The input version has to name a release, such as v0.3.0."
version=${VERSION#v}
case $RUNNER_OS/$RUNNER_ARCH in
  Linux/X64) platform=linux_amd64 ;;
  Linux/ARM64) platform=linux_arm64 ;;
  macOS/X64) platform=darwin_amd64 ;;
  macOS/ARM64) platform=darwin_arm64 ;;
  Windows/X64) platform=windows_amd64 ;;
  *) fail "There is no release for $RUNNER_OS on $RUNNER_ARCH." ;;
esac
archive=argobridge_${version}_$platform.tar.gz

directory=$(mktemp -d "$RUNNER_TEMP/argobridge.XXXXXX")
cd "$directory"
download() { curl --fail --silent --show-error --location --retry 3 --remote-name "$RELEASES_URL/v$version/$1" || fail "The release v$version has no $1."; }
download "$archive"
if [[ -z ${SHA256:-} ]]; then
  download checksums.txt
  SHA256=$(awk -v name="$archive" '$2 == name { print $1 }' checksums.txt)
fi
[[ $(openssl dgst -sha256 -r "$archive") == "$SHA256 "* ]] || fail "The checksum of $archive is wrong, so it was not installed."

tar -xzf "$archive"
echo "$directory" >>"$GITHUB_PATH"
