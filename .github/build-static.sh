#!/bin/bash
# Builds the programs for a release, and prints their folder. They are static, so that a worker can be copied to any
# Linux host with this kind of CPU. Needs glibc 2.34 or later, which resolves names without loading a library.
set -euo pipefail

target=$(rustc --print host-tuple)
# With a target named, the flag spares build scripts and macros, which cannot be static.
RUSTFLAGS="${RUSTFLAGS:-} -C target-feature=+crt-static" cargo build --locked --profile dist --target "$target" >&2
echo "${CARGO_TARGET_DIR:-target}/$target/dist"
