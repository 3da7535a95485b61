# shellcheck shell=sh
# Runs on a host that is reached over ssh: finds a worker there, or takes a copy, and becomes that worker.
# The coordinator sends this to `sh`, with a last line that calls `start`. It sends nothing more until it is told to.

# A login script may print anything, so each word for the coordinator comes on a new line, after the token.
say() {
  printf '\n%s %s\n' "$token" "$*"
}

refuse() {
  say "$@"
  exit 1
}

fits() {
  said=$("$1" ssh-worker --release 2>&1 </dev/null) && [ "$said" = "$release" ]
}

# Nobody sees the copy under its own name until it is whole, and has run.
take_copy() {
  [ "$(uname -sm)" = "$system" ] || refuse other-system "$(uname -sm)"
  part=$worker.$token
  trap 'rm -f "$part"' EXIT
  trap 'exit 1' HUP INT PIPE TERM
  # shellcheck disable=SC3067 # Every sh in use has -O.
  { mkdir -p "$cache" && [ -O "$cache" ] && chmod 700 "$cache" && touch "$part"; } || refuse no-cache "$cache"
  find "$cache" -name 'worker-*' -mtime +30 -exec rm -f {} +
  say copy
  # All bytes are taken even if the disk is full, so that the coordinator gets to hear why.
  head -c "$size" | { cat >"$part" || cat >/dev/null; }
  [ "$(wc -c <"$part")" -eq "$size" ] || refuse no-cache "$cache"
  chmod 700 "$part"
  fits "$part" || refuse fails-to-start "$(printf '%s' "$said" | tr '\n' ' ')"
  mv -f "$part" "$worker"
}

# start TOKEN RELEASE SYSTEM CHECKSUM SIZE WORKER_ARGUMENT...
start() {
  token=$1 release=$2 system=$3 size=$5
  cache=${XDG_CACHE_HOME:-$HOME/.cache}/brc
  worker=$cache/worker-$4
  shift 5
  umask 077
  # shellcheck disable=SC3067
  if [ -O "$cache" ] && [ -O "$worker" ] && fits "$worker"; then
    touch "$worker"
  elif fits brc-worker; then
    worker=brc-worker
  else
    take_copy
  fi
  exec "$worker" ssh-worker --token "$token" "$@"
}
