# Sourced by the scripts beside it, from the top of the project. It installs the programs that they share.
# shellcheck shell=bash

# Some tools read the source of modules, so they are built with the Go that go.mod names.
export GOTOOLCHAIN=auto
GOTOOLCHAIN=$(go env GOVERSION)+auto

cache=${XDG_CACHE_HOME:-$HOME/.cache}/argobridge
servers=$cache/servers-argocd-3.4.3
[[ -x $servers/bin/argocd ]] || micromamba create -y -q -p "$servers" -c conda-forge \
  argocd-cli=3.4.3 kubernetes-server=1.34 kubernetes-client=1.34 kubernetes-helm=3.19 etcd redis-server kustomize

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
argocd=$(go list -m -f '{{.Dir}}' github.com/argoproj/argo-cd/v3)

# isolated runs a command in a network of its own, and in a PID namespace so that no server outlives it.
isolated() {
  unshare --net --pid --fork --kill-child --mount-proc --map-root-user sh -c 'ip link set lo up && "$@"' sh "$@"
}
