#!/usr/bin/env python3
"""Counts the instructions that each kernel takes for a row, and fails on a rise of more than 5%. Needs Valgrind."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RECORDED = ROOT / "benches/instructions.json"
MOST_RISE = 0.05


def output(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], cwd=ROOT, text=True)


def build() -> str:
    bench = ["--package", "brc-engine", "--features", "harness", "--bench", "instructions"]
    lines = output("cargo", "bench", "--locked", "--no-run", "--message-format", "json-render-diagnostics", *bench)
    return next(str(path) for line in lines.splitlines() if (path := json.loads(line).get("executable")))


def count(program: str, workload: str) -> tuple[str, float]:
    """The workload's name with its instruction set, and the instructions for a row."""
    with tempfile.NamedTemporaryFile("r") as profile:
        callgrind = ["--tool=callgrind", "--toggle-collect=instructions::measured*", "--quiet"]
        kernel, rows = output("valgrind", *callgrind, f"--callgrind-out-file={profile.name}", program, workload).split()
        total = next(int(line.split()[1]) for line in profile if line.startswith("totals:"))
    if total == 0:
        sys.exit(f"callgrind saw no instruction of {workload}")
    return f"{workload}/{kernel}", round(total / int(rows), 2)


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--record", action="store_true", help=f"write the counts to {RECORDED.name}")
    records = arguments.parse_args().record
    program, compiler = build(), output("rustc", "--version").split()[1]
    counts = dict(count(program, workload) for workload in output(program).split())
    if records:
        RECORDED.write_text(json.dumps({"rustc": compiler, "per_row": counts}, indent=2) + "\n")
    recorded, risen = json.loads(RECORDED.read_text()), []
    for name, now in counts.items():
        if name not in recorded["per_row"]:
            sys.exit(f"{name} has no recorded count: run with --record")
        rise = now / recorded["per_row"][name] - 1
        print(f"{name:20} {now:8.2f} {rise:+7.1%}")
        if rise > MOST_RISE:
            risen.append(name)
    if risen:
        compilers = f"rustc {recorded['rustc']} then, {compiler} now"
        sys.exit(f"more instructions than recorded ({compilers}): {', '.join(risen)}. If that is meant, use --record")


if __name__ == "__main__":
    main()
