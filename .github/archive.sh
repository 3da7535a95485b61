#!/bin/bash
# Packs the built programs, their completions and their man pages, laid out to be unpacked into /usr/local.
# Usage, from the repository's root: .github/archive.sh BUILT_FOLDER OUT_FOLDER
set -euo pipefail

if (($# != 2)); then
  echo "usage: $0 BUILT_FOLDER OUT_FOLDER" >&2
  exit 2
fi
readonly built=$1 out=$2 coordinator=$1/brc-coord

version=$("$coordinator" --version)
name=brc-${version##* }-$(uname -m)-linux
staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
share=$staging/$name/share

# completions SHELL PROGRAM FILE
completions() {
  mkdir -p "$(dirname "$share/$3")"
  "$coordinator" completions "$1" "$2" >"$share/$3"
}

install -D --target-directory "$staging/$name/bin" "$coordinator" "$built/brc-worker"
ln -s brc-coord "$staging/$name/bin/brc"
for program in brc brc-coord brc-worker; do
  completions bash "$program" "bash-completion/completions/$program"
  completions fish "$program" "fish/vendor_completions.d/$program.fish"
  completions zsh "$program" "zsh/site-functions/_$program"
done
"$coordinator" man --out "$share/man/man1"
ln -s brc-coord.1 "$share/man/man1/brc.1"
mkdir -p "$share/doc/brc" "$out"
cp -r LICENSE README.md docs "$share/doc/brc"
tar --create --gzip --owner 0 --group 0 --file "$out/$name.tar.gz" --directory "$staging" "$name"
