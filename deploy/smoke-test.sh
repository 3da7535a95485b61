#!/usr/bin/env bash
# Runs the demo in a new namespace of whichever cluster kubectl points at, and removes it again.
#
# Usage: smoke-test.sh IMAGE
# Needs kubectl and brc-coord on PATH. TIMEOUT bounds each wait, in seconds (default 300).
set -euo pipefail

if [[ $# -ne 1 || $1 == -* ]]; then
  echo "usage: $0 IMAGE" >&2
  exit 2
fi
for tool in kubectl brc-coord; do
  command -v "$tool" >/dev/null || { echo "error: $tool is not on PATH" >&2; exit 2; }
done
image=$1
timeout=${TIMEOUT:-300}
namespace=brc-smoke-$RANDOM$RANDOM
deploy=$(cd "$(dirname "$0")" && pwd)

k() { kubectl --namespace "$namespace" "$@"; }
ok() { echo "[${SECONDS}s] ok: $*"; }
fail() { echo "FAILED: $*" >&2; exit 1; }

clean_up() {
  if (($? != 0)); then
    k get pods --output wide >&2 || true
    k events --types Warning >&2 || true
    k logs --selector app.kubernetes.io/name=brc --prefix --tail 15 | cut -c -200 >&2 || true
  fi
  kubectl delete namespace "$namespace" --wait=false >/dev/null
  rm -rf "$work"
}

# await WHAT COMMAND...
await() {
  local what=$1 deadline=$((SECONDS + timeout))
  shift
  until "$@"; do
    ((SECONDS < deadline)) || fail "no $what within $timeout s"
    sleep 0.5
  done
}

# apply JOB_PATCH: applies the demo with this JSON patch to its Job, which replaces any earlier one.
apply() {
  cat >"$work/kustomization.yaml" <<EOF
resources: [overlays/demo]
images: [{name: brc, newName: "$image"}]
patches: [{target: {kind: Job}, path: job.yaml}]
EOF
  echo "$1" >"$work/job.yaml"
  k delete job brc-run --ignore-not-found --cascade=foreground >/dev/null
  k apply --kustomize "$work" --warnings-as-errors >/dev/null
}

job_state() { k get job brc-run --output 'jsonpath={.status.conditions[?(@.status=="True")].type}'; }
job_has_ended() { [[ $(job_state) =~ Complete|Failed ]]; }
address_of() { k get pod "$1" --output 'jsonpath={.status.podIP}'; }

ranges_scanned_by() {
  kubectl get --raw "/api/v1/namespaces/$namespace/pods/$1:7172/proxy/metrics" |
    awk '$1 == "brc_worker_ranges_total" { print int($2) }'
}
has_scanned_more() { (($(ranges_scanned_by "$1") > $2)); }

# Waits for the Job, and holds its output to the local run's.
check_answer() {
  await "end of the Job" job_has_ended
  [[ $(job_state) == *Complete* ]] || fail "the Job failed"
  [[ -z $(k get job brc-run --output 'jsonpath={.status.failed}') ]] || fail "the Job had to start again"
  k logs job/brc-run --container coordinator >"$work/log"
  grep '^{' "$work/log" | cmp - "$work/expected" || fail "the Job's output differs from a local run's"
  grep -v '^{' "$work/log" | sed 's/^/    /'
}

# check_merged ADDRESS...: the Job's statistics show ranges from each.
check_merged() {
  for address; do
    awk -v worker="$address:7171" '$1 == worker && $7 > 0 { found = 1 } END { exit !found }' "$work/log" ||
      fail "the Job merged no range from $address"
  done
}

kubectl create namespace "$namespace" >/dev/null
work=$(mktemp -d)
trap clean_up EXIT
kubectl label namespace "$namespace" pod-security.kubernetes.io/{enforce,warn}=restricted >/dev/null
cp -R "$deploy/base" "$deploy/overlays" "$work"
container=/spec/template/spec/containers/0

rows=$(sed -n 's/.*--rows, \([^,]*\),.*/\1/p' "$deploy/overlays/demo/generate-data.yaml")
brc-coord generate --rows "$rows" -o "$work/measurements.txt"
brc-coord run --local 1 "$work/measurements.txt" >"$work/expected"
brc-coord certs --quiet --out "$work/certs" brc-workers
k create secret generic brc-tls --from-file "$work/certs" >/dev/null

apply "- {op: add, path: /spec/suspend, value: true}"
k rollout status statefulset/brc-workers --timeout "${timeout}s" >/dev/null
first=$(address_of brc-workers-0)
second=$(address_of brc-workers-1)
ok "two workers are ready, under Pod Security 'restricted'"

k patch job brc-run --patch '{"spec": {"suspend": false}}' >/dev/null
check_answer
check_merged "$first" "$second"
ok "the Job's output equals a local run's, and both workers took part"

apply "
- {op: add, path: /spec/backoffLimit, value: 0}
- {op: add, path: $container/env, value: [{name: BRC_WORKERS, value: /etc/brc/workers/hosts}]}
- {op: add, path: $container/args/-, value: --wait=2}"
await "end of the Job" job_has_ended
[[ $(k logs job/brc-run --container coordinator) == *"$first"*--tls-dir* && $(job_state) == *Failed* ]] ||
  fail "a coordinator without TLS was not refused"
ok "a coordinator without TLS is refused"

# Tiny ranges and a slow coordinator make the job last.
scanned=("$(ranges_scanned_by brc-workers-0)" "$(ranges_scanned_by brc-workers-1)")
apply "
- {op: add, path: $container/args/-, value: --range-size=2KiB}
- {op: add, path: $container/resources/limits/cpu, value: 100m}"
for worker in 0 1; do
  await "work on brc-workers-$worker" has_scanned_more "brc-workers-$worker" $((scanned[worker] + 10))
done
# With both first pods gone, the job waits for new ones, however slow they and the name server are.
k scale statefulset brc-workers --replicas 3 >/dev/null
k delete pod brc-workers-0 >/dev/null
k delete pod brc-workers-1 >/dev/null
check_answer
for address in "$first" "$second"; do
  grep -q "^warning: lost worker .*$address" "$work/log" || fail "the Job ended before $address was deleted"
done
check_merged "$first" "$second" "$(address_of brc-workers-2)"
ok "the output is the same with pods deleted during the job, and an added pod took ranges"
