"""Times a plain run of brc against the same work in another way: with a filter, a state, a pipe, and so on."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import answers
import measure
import page_cache
from contest import Result, Setup
from measure import Program


@dataclass(frozen=True)
class Cost:
    """In a command, {run} is `brc-coord run`, {file} the input, {other} the second input, and {scratch} a new path."""

    name: str
    label: str
    command: str
    input: str = "pairs.txt"
    other: str | None = None
    plain: str = "{run} {file}"
    # The command whose answer must be the plain run's, if not the timed one. Empty where the answers are not alike.
    proof: str | None = None
    pages: page_cache.Pages = "huge"
    parts: int = 0  # Cuts the input into this many files, in the folder {parts}.


FILTER = "{run} --names k,v -g k -f v"
TABLE = "{run} -g k -f v --format csv"
PIPE = """sh -c 'file=$1; shift; cat "$file" | "$@"' sh {file} {run} -"""
DISCARD = """sh -c 'exec "$@" >/dev/null' sh"""

GENERAL = [
    Cost(
        "general",
        "brc with a filter",
        FILTER + " --where 'v > -50' {file}",
        proof=FILTER + " --where 'v > -100' -a min,mean,max --format csv {file}",
    )
]
STATES = [
    Cost(
        "state-table", "brc with a new state", TABLE + " --state {scratch} {file}", "plain.csv", plain=TABLE + " {file}"
    ),
    Cost("state-pairs", "brc with a new state", "{run} --state {scratch} {file}"),
]
FORMS = [
    Cost("crlf", "brc on CRLF", "{run} {other}", other="pairs-crlf.txt"),
    Cost("two-decimals", "brc on two decimals", "{run} {other}", other="pairs-2dp.txt", proof=""),
    Cost("files", "brc on 10,000 files", "{run} {parts}", parts=10_000),
    Cost("files-small", "brc on 10,000 files", "{run} {parts}", parts=10_000, pages="small"),
    Cost("pipe", "brc on a pipe", PIPE),
    Cost("pipe-small", "brc on a pipe", PIPE, pages="small"),
    Cost(
        "unzstd", "zstd -dc", DISCARD + " zstd -dc {file}", "pairs-50m.txt.zst", "pairs-50m.txt", proof="{run} {other}"
    ),
    Cost(
        "gunzip", "gzip -dc", DISCARD + " gzip -dc {file}", "pairs-50m.txt.gz", "pairs-50m.txt", proof="{run} {other}"
    ),
]
BILLION = [Cost("billion", "brc on ten times the rows", "{run} {other}", other="pairs-1b.txt", proof="")]
ROUNDS = 7


def race(job: Cost, setup: Setup, folder: Path, result: Result) -> None:
    file = setup.shop.path(job.input)
    other = setup.shop.path(job.other) if job.other else file
    result.size = file.stat().st_size
    scratch, parts = folder / "scratch", folder / "parts"
    if job.parts:
        parts.mkdir()
        subprocess.run(
            ["split", "-d", "-a", "5", "-n", f"l/{setup.shop.scaled(job.parts)}", file, f"{parts}/"], check=True
        )
        os.sync()
    for path in {file, other}:
        page_cache.load(path, job.pages)

    def clear() -> None:
        shutil.rmtree(scratch) if scratch.is_dir() else scratch.unlink(missing_ok=True)

    def program(name: str, template: str, coord: Path = setup.coord) -> Program:
        paths = {"file": file, "other": other, "scratch": scratch, "parts": parts}
        run = shlex.join([str(coord), "run", "--quiet", "-j", str(setup.threads)])
        words = shlex.split(template.format(run=run, **{key: shlex.quote(str(path)) for key, path in paths.items()}))
        return replace(measure.command(name, words, folder / name), prepare=clear)

    def check_against(right: Program) -> Callable[[Program], None]:
        return lambda program: answers.compare(answers.read(right.output), answers.read(program.output))

    plain, variant = program("brc", job.plain), program(job.label, job.command)
    plain.time()
    variant.time()
    if job.proof:
        proof = program("proof", job.proof)
        proof.time()
        check_against(plain)(proof)
    elif job.proof is None:
        check_against(plain)(variant)
    else:
        result.notes.append("other rows, so the answers are not compared")

    # The other build runs the command that the job is about.
    template, subject = (job.command, variant) if "{run}" in job.command else (job.plain, plain)
    baseline = program("baseline", template, setup.baseline) if setup.baseline else None
    if baseline and not result.admits(baseline, check_against(subject)):
        baseline = None
    programs = [variant, plain, baseline] if baseline else [variant, plain]
    measure.take_turns(programs, setup.rounds or ROUNDS, turn_around=bool(baseline))
    result.record(plain, variant)
    result.baseline_ratio = baseline.over(subject) if baseline else None
