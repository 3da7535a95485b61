"""Times brc and its peers in turns on seeded inputs, checks that their answers agree, and prints Markdown.

Exits 1 if brc fails or an answer differs.

environment:
  BRC_BENCH_DIR      where the inputs are made and kept (default: ~/.cache/brc-bench)
  BRC_BENCH_VENV     where the peers are installed (default: venv, in that folder)
  BRC_BENCH_THREADS  the threads of each program (default: 2)
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Sequence
from pathlib import Path

import polars as pl

import challenge
import costs
import engines
import report
from answers import Disagreement
from contest import Result, Setup
from inputs import Workshop
from jobs import analysis, groups, logs, shapes, statements
from jobs.job import Job
from measure import RunFailed

AnyJob = Job | challenge.Challenge | costs.Cost
SUITES: dict[str, Sequence[AnyJob]] = {
    "shapes": shapes.SHAPES,
    "logs": logs.LOGS,
    "sql": statements.SQL,
    "groups": groups.GROUPS,
    "archives": shapes.ARCHIVES,
    "expressions": analysis.EXPRESSIONS,
    "stages": analysis.STAGES,
    "more-logs": logs.MORE_LOGS,
    "describe": shapes.DESCRIBE,
    "challenge": challenge.CHALLENGE,
    "general": costs.GENERAL,
    "states": costs.STATES,
    "forms": costs.FORMS,
    "billion": costs.BILLION,
}
# For each option, the input that is made from its file, and its help
SAMPLES = {
    "stations-413": ("keys-413.txt", "`name;mean` lines for keys-413"),
    "stations-10k": ("keys-10k.txt", "the same for keys-10k"),
    "wide-table": ("wide.csv", "the first 30,000 of nycflights13's flights, for wide and describe"),
    "quoted-table": ("quoted.csv", "FiveThirtyEight's riddler-castles, for quoted"),
}


def existing(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"{text} is not a file")
    return Path(text).absolute()


def coord_in(folder: str) -> Path:
    return existing(os.path.join(folder, "brc-coord"))


def parse_arguments() -> tuple[Setup, dict[str, list[AnyJob]]]:
    lists = (f"{suite}: {' '.join(job.name for job in jobs)}" for suite, jobs in SUITES.items())
    lines = (
        textwrap.fill(text, 100, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False)
        for text in lists
    )
    epilog = "\n".join(["suites and their jobs:", *lines])
    parser = argparse.ArgumentParser(
        "benches/race", description=__doc__, epilog=epilog, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    release = str(Path(__file__).resolve().parents[1] / "target/release")
    add = parser.add_argument
    add("names", nargs="+", metavar="SUITE|JOB")
    add("--bin", type=coord_in, default=release, metavar="DIR", help="the build to time (default: target/release)")
    add("--baseline", type=coord_in, metavar="DIR", help="another build of brc, to time as a further peer")
    add("--peer", type=existing, metavar="PATH", help="an entry of the challenge, which is run as PATH FILE THREADS")
    add("--rounds", type=int, metavar="N", help="timed runs of each program (default: 5 for most jobs)")
    add("--scale", type=float, default=1.0, metavar="X", help="multiplies the size of the inputs")
    public = parser.add_argument_group("public data, in place of made-up data of the same shape")
    for option, (name, text) in SAMPLES.items():
        public.add_argument(f"--{option}", dest=name, type=existing, metavar="FILE", help=text)
    args = parser.parse_intermixed_args()
    if not 0 < args.scale < math.inf or (args.rounds is not None and args.rounds < 1):
        parser.error("--scale and --rounds must be above 0")
    if unknown := set(args.names) - {*SUITES, *(job.name for jobs in SUITES.values() for job in jobs)}:
        parser.error(f"no suite or job is called {min(unknown)!r}; --help lists them")
    chosen = {suite: [job for job in jobs if {suite, job.name} & set(args.names)] for suite, jobs in SUITES.items()}
    if chosen["challenge"] and not (args.peer or args.baseline):
        parser.error("the challenge needs --peer or --baseline")
    samples = {name: file for name, _ in SAMPLES.values() if (file := getattr(args, name))}
    shop = Workshop(Path(os.environ["BRC_BENCH_DIR"]).absolute(), args.scale, args.bin, samples)
    setup = Setup(shop, args.bin, args.baseline, args.peer, pl.thread_pool_size(), args.rounds)
    return setup, {suite: jobs for suite, jobs in chosen.items() if jobs}


def race(job: AnyJob, setup: Setup) -> Result:
    result = Result(job.name)
    with tempfile.TemporaryDirectory() as folder:
        try:
            if isinstance(job, Job):
                engines.race(job, setup, Path(folder), result)
            elif isinstance(job, costs.Cost):
                costs.race(job, setup, Path(folder), result)
            else:
                challenge.race(job, setup, Path(folder), result)
        except RunFailed as error:
            result.fail(str(error))
        except Disagreement as error:
            result.fail(f"brc differs: {error}")
    return result


def main() -> bool:
    setup, chosen = parse_arguments()
    for jobs in chosen.values():
        for job in jobs:
            setup.shop.path(job.input)
    baseline = setup.baseline is not None
    report.print_preamble(setup)
    results: dict[str, list[Result]] = {suite: [] for suite in chosen}
    for suite, jobs in chosen.items():
        report.print_head(suite, baseline)
        for job in jobs:
            results[suite].append(race(job, setup))
            report.print_result(results[suite][-1], baseline)
    # A mean of unlike costs would say nothing.
    if races := {suite: rows for suite, rows in results.items() if not isinstance(chosen[suite][0], costs.Cost)}:
        report.print_summary(races, baseline)
    return any(result.failed for rows in results.values() for result in rows)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, subprocess.CalledProcessError) as problem:
        sys.exit(f"race: {problem}")
    except KeyboardInterrupt:
        sys.exit(130)
