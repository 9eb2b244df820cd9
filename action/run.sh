#!/usr/bin/env bash
# Runs check, and then diff into the job's summary, also if check has failed. Either can fail the step.
set -uo pipefail

read -r -d '' -a args <<<"${ARGS:-}"
args+=(${BASE:+--base "$BASE"})
status=0
argobridge check -o github ${args[@]+"${args[@]}"} -- "$CHECKED_PATH" || status=$?
if [[ -n ${BASE:-} ]]; then
  argobridge diff -o markdown "${args[@]}" -- "$CHECKED_PATH" >>"$GITHUB_STEP_SUMMARY" || status=$?
fi
exit "$status"
