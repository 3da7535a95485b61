#!/usr/bin/env python3
"""Times brc against other programs on the same files, checks that they agree, and prints Markdown tables.

  benches/compare.py --data DIR --peer polars --peer 'mine@keys-413,keys-10k=./mine {file} {threads}'

brc, and a peer that is given as a command, are timed as whole processes. DuckDB and Polars are timed inside a running
Python, after one untimed query. The last table has each peer's mean ratio, and its worst.

The count workload races `wc -l`, and any peer that names it: NAME@count=COMMAND, whose first word of output is the
number of newlines.

Exits 1 if brc fails or a peer's answer differs. A peer that fails or runs out of time is only noted.
"""

import argparse
import contextlib
import csv
import functools
import math
import os
import platform
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import answers
import measure
import page_cache
from engines import ENGINES
from workloads import NAMES, Workload, Workshop

HERE = Path(__file__).resolve().parent
AGGREGATIONS = tuple(name for name in NAMES if name != "count")
COLUMNS = ("Workload", "GB", "On huge pages", "Program", "Seconds", "Time ÷ brc's", "Peak MB", "Answer")
SUMMARY_COLUMNS = (
    "Peer",
    "Workloads",
    "Geometric mean of time ÷ brc's",
    "Worst",
    "Worst workload",
    "Failed or differs",
)
# It has one row, so it times only the start of a process, which the engines are spared.
UNSUMMARIZED = "start-up"


@dataclass(frozen=True)
class Peer:
    name: str
    workloads: tuple[str, ...]
    template: tuple[str, ...]  # Empty for a shipped engine.

    def enter(self, workload: Workload, threads: int, python: str) -> "Entrant":
        file = str(workload.file)
        if self.template:
            words = [word.replace("{threads}", str(threads)).replace("{file}", file) for word in self.template]
            return Entrant(self.name, words)
        words = [python, str(HERE / "engines.py"), self.name, workload.name, file, str(threads)]
        return Entrant(self.name, words, is_engine=True)


WC = Peer("wc -l", ("count",), ("wc", "-l", "{file}"))


@dataclass
class Entrant:
    """One program on one workload."""

    name: str
    command: list[str]
    is_engine: bool = False
    seconds: list[float] = field(default_factory=list)
    ratio: float | None = None  # The median of its time over brc's in the same round.
    peak_bytes: int = 0
    verdict: str = ""
    failed: bool = False
    wrong: bool = False

    def fail(self, error: Exception) -> None:
        self.failed, self.verdict = True, f"failed: {error}"


def parse_peer(text: str) -> Peer:
    label, _, command = text.partition("=")
    name, _, only = label.partition("@")
    peer = Peer(name, tuple(only.split(",")) if only else AGGREGATIONS, tuple(shlex.split(command)))
    if unknown := set(peer.workloads) - set(NAMES):
        raise argparse.ArgumentTypeError(f"no workload is called {min(unknown)!r}")
    if not peer.template and name not in ENGINES:
        raise argparse.ArgumentTypeError(f"expected NAME=COMMAND, or one of {', '.join(ENGINES)}")
    if not peer.template and "count" in peer.workloads:
        raise argparse.ArgumentTypeError("a peer for count needs a command, such as 'grep@count=grep -c ^ {file}'")
    return peer


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument_group("inputs").add_argument
    add("--data", type=Path, required=True, metavar="DIR", help="where inputs are made and kept (15 GB for all)")
    add("--workload", action="append", choices=NAMES, help="repeatable (default: all that can be made)")
    add("--scale", type=float, default=1.0, help="multiplies the number of rows")
    add("--stations-413", type=Path, metavar="FILE", help="`name;mean` lines (default: brc's own names)")
    add("--stations-10k", type=Path, metavar="FILE", help="the same, for keys-10k")
    add("--wide-table", type=Path, metavar="FILE", help="CSV with the columns of nycflights13's flights")
    add("--quoted-table", type=Path, metavar="FILE", help="CSV with `Castle 1` and `Castle 10` columns")
    add("--make-only", action="store_true", help="make the inputs, print their paths and stop")
    add = parser.add_argument_group("programs").add_argument
    add("--brc", type=Path, default=HERE.parent / "target/release/brc-coord", metavar="FILE", help="brc-coord to time")
    add("--brc-flags", type=shlex.split, default=[], metavar="FLAGS", help="such as --brc-flags='--io read'")
    add(
        "--peer",
        type=parse_peer,
        action="append",
        default=[],
        metavar="NAME[@WORKLOAD,...][=COMMAND]",
        help="repeatable: duckdb, polars, or a command with {file} and {threads} that prints brc's format or CSV",
    )
    add("--python", default=sys.executable, help="an interpreter that has duckdb and polars")
    add = parser.add_argument_group("method").add_argument
    add("--threads", type=int, help="keep every program to this many CPUs (default: all permitted)")
    add("--cache", choices=("huge", "large", "small"), default="huge", help="the input's pages (default: huge)")
    add("--pairs", type=int, default=7, help="timed runs of each program (default: 7)")
    add("--pause", type=float, default=0.5, help="seconds for a program's children to end (default: 0.5)")
    add("--timeout", type=float, default=120, help="seconds for each run (default: 120)")
    args = parser.parse_args()
    if not (args.pairs > 0 and 0 < args.scale < math.inf and args.timeout > 0 and args.pause >= 0):
        parser.error("--pairs, --scale and --timeout must be above 0, and --pause at least 0")
    if args.threads is not None and not 1 <= args.threads <= len(os.sched_getaffinity(0)):
        parser.error(f"--threads must be from 1 to {len(os.sched_getaffinity(0))}")
    return args


def check_answers(entrants: list[Entrant], workload: Workload, output: Path, args: argparse.Namespace) -> None:
    """An untimed run of each program, brc first, gives its answer and its peak memory."""
    ours = None
    for entrant in entrants:
        try:
            entrant.peak_bytes = measure.peak_anonymous_bytes(entrant.command, output, args.timeout)
            is_count = workload.brc_command == "count"
            answer = answers.read_count(output) if is_count else answers.read(output, workload.key_columns)
            entrant.verdict = answers.compare(ours, answer) if ours else answer.size
            ours = ours or answer
        except measure.RunFailed as error:
            entrant.fail(error)
        except (answers.Disagreement, csv.Error) as error:
            entrant.wrong, entrant.verdict = True, f"DIFFERS: {error}"
        if not ours:
            raise measure.RunFailed(f"brc on {workload.name}: {entrant.verdict}")
        time.sleep(args.pause)


def time_rounds(entrants: list[Entrant], output: Path, args: argparse.Namespace) -> None:
    with contextlib.ExitStack() as residents:
        timers: list[tuple[Entrant, Callable[[], float]]] = []
        for entrant in (entrant for entrant in entrants if not entrant.failed):
            timer: Callable[[], float] = functools.partial(measure.wall_seconds, entrant.command, output, args.timeout)
            if entrant.is_engine:
                command = [*entrant.command, "--serve", str(output)]
                timer = residents.enter_context(measure.resident(command, args.timeout))
                try:
                    timer()  # The first query starts threads and loads code.
                except measure.RunFailed as error:
                    entrant.fail(error)
            timers.append((entrant, timer))
        # The first run after a wait is slow, whoever makes it.
        measure.wall_seconds(entrants[0].command, output, args.timeout)
        for number in range(args.pairs):
            # Turn the order around, so that drift favours nobody.
            for entrant, timer in reversed(timers) if number % 2 else timers:
                if not entrant.failed:
                    output.unlink(missing_ok=True)  # Nobody pays for freeing another's answer.
                    time.sleep(args.pause)
                    try:
                        entrant.seconds.append(timer())
                    except measure.RunFailed as error:
                        entrant.fail(error)


def race(workload: Workload, args: argparse.Namespace) -> list[Entrant]:
    """Prints the workload's rows of the table, and returns brc and then its peers."""
    flags = [*workload.brc_flags, *args.brc_flags]
    brc = Entrant("brc", [str(args.brc), workload.brc_command, *flags, str(workload.file)])
    threads = len(os.sched_getaffinity(0))
    peers = [peer for peer in (WC, *args.peer) if workload.name in peer.workloads]
    entrants = [brc, *(peer.enter(workload, threads, args.python) for peer in peers)]
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "answer")
        check_answers(entrants, workload, output, args)
        page_cache.load(workload.file, args.cache)
        before = f"{page_cache.huge_share(workload.file):.0%}"
        time_rounds(entrants, output, args)
        after = f"{page_cache.huge_share(workload.file):.0%}"

    lead = [workload.name, f"{workload.file.stat().st_size / 1e9:.2f}"]
    lead.append(before if before == after else f"{before}, then {after}")
    for entrant in entrants:
        figures = ["", "", ""]
        if not entrant.failed and not brc.failed:
            ratio = statistics.median(theirs / ours for theirs, ours in zip(entrant.seconds, brc.seconds, strict=True))
            figures = [f"{statistics.median(entrant.seconds):.3f}", f"{ratio:.2f}", f"{entrant.peak_bytes / 1e6:.0f}"]
            entrant.ratio = ratio
        print_row(*lead, entrant.name, *figures, entrant.verdict)
        lead = ["", "", ""]
    return entrants


def print_summary(races: dict[str, list[Entrant]]) -> None:
    """A mean hides a cliff, so the workload on which brc does worst stands beside it."""
    # For each peer and workload, a ratio, or none if a program failed or the answers differ.
    peers: dict[str, dict[str, float | None]] = {}
    fastest: dict[str, float | None] = {}
    for workload, (_, *entrants) in races.items():
        if workload == UNSUMMARIZED:
            continue
        for entrant in entrants:
            peers.setdefault(entrant.name, {})[workload] = None if entrant.wrong else entrant.ratio
        if engines := [peers[entrant.name][workload] for entrant in entrants if entrant.is_engine]:
            fastest[workload] = min(filter(None, engines), default=None)
    if ENGINES.keys() <= peers.keys() and fastest:
        peers["the faster engine on each"] = fastest
    if not peers:
        return
    print(f"\nWithout {UNSUMMARIZED}:\n" if UNSUMMARIZED in races else "")
    print_row(*SUMMARY_COLUMNS)
    print_row("---", "--:", "--:", "--:", "---", "---")
    for name, outcomes in peers.items():
        ratios = {workload: ratio for workload, ratio in outcomes.items() if ratio}
        figures = ["", "", ""]
        if ratios:
            worst = min(ratios, key=ratios.__getitem__)
            figures = [f"{statistics.geometric_mean(ratios.values()):.2f}", f"{ratios[worst]:.2f}", worst]
        print_row(name, str(len(ratios)), *figures, ", ".join(sorted(outcomes.keys() - ratios.keys())))


def print_row(*cells: str) -> None:
    print("|", " | ".join(cell.replace("|", r"\|") for cell in cells), "|", flush=True)


def describe_hardware() -> str:
    cpu = dict(re.findall(r"^(model name|cpu family|model)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    model = cpu.get("model name", platform.machine())
    if "cpu family" in cpu:  # Virtual machines often hide the rest of the name.
        model += f" (family {cpu['cpu family']}, model {cpu.get('model')})"
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    cpus = f"{len(os.sched_getaffinity(0))} of {os.cpu_count()} CPUs"
    return f"{model}, {cpus}, {memory:.0f} GiB, Linux {platform.release()}"


def main() -> int:
    args = parse_arguments()
    args.brc = args.brc.absolute()
    args.data.mkdir(parents=True, exist_ok=True)
    sources = (args.stations_413, args.stations_10k, args.wide_table, args.quoted_table)
    workshop = Workshop(args.data, args.brc, args.scale, *sources)
    workloads = [workshop.make(name) for name in args.workload or workshop.available()]
    if args.make_only:
        print(*(f"{workload.name}\t{workload.file}" for workload in workloads), sep="\n")
        return 0

    os.sync()  # Writing new inputs back would compete with the runs.
    if args.threads:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: args.threads])
    flags = f" brc ran with `{shlex.join(args.brc_flags)}`." if args.brc_flags else ""
    print(f"{describe_hardware()}. Medians of {args.pairs} alternating runs; each ratio is taken within a round.")
    if any(not peer.template for peer in args.peer):
        print("brc is timed as a whole process, and DuckDB and Polars inside a running Python.")
    print(f"Memory is anonymous memory over all of a program's processes, sampled in a separate run.{flags}\n")
    print_row(*COLUMNS)
    print_row("---", "--:", "--:", "---", "--:", "--:", "--:", "---")
    races = {workload.name: race(workload, args) for workload in workloads}
    print_summary(races)
    return int(any(brc.failed or any(peer.wrong for peer in peers) for brc, *peers in races.values()))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, ValueError, subprocess.CalledProcessError, measure.RunFailed) as problem:
        sys.exit(f"compare.py: {problem}")
    except KeyboardInterrupt:
        sys.exit(130)
