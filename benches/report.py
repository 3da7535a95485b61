"""Prints the results as Markdown."""

import importlib.metadata
import os
import platform
import re
import statistics
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from contest import Result, Setup


def print_preamble(setup: Setup) -> None:
    cpu = dict(re.findall(r"^(model name|cpu family|model)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    model = cpu.get("model name", platform.machine())
    if "cpu family" in cpu:  # Virtual machines often hide the rest of the name.
        model += f" (family {cpu['cpu family']}, model {cpu.get('model')})"
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    print(f"- {model}, {memory:.0f} GiB, Linux {platform.release()}; {setup.threads} threads on {os.cpu_count()} CPUs")
    for role, coord in [("brc", setup.coord), ("Baseline", setup.baseline)]:
        if coord:
            print(f"- {role}: {subprocess.check_output([coord, '--version'], text=True).strip()} (`{coord}`)")
    duckdb, polars, chdb, core = map(importlib.metadata.version, ["duckdb", "polars", "chdb", "chdb-core"])
    print(f"- DuckDB {duckdb}, Polars {polars}, ClickHouse as chDB {chdb} (core {core})")
    if setup.peer:
        print(f"- The challenge's peer: `{setup.peer}`")
    for name, sample in setup.shop.samples.items():
        print(f"- {name} is made from `{sample.name}`")
    if setup.shop.scale != 1:
        print(f"- The inputs have {setup.shop.scale:g} of their full size")
    print("\nA ratio is the other program's time over brc's in the same round. All figures are medians.")


def print_head(suite: str, baseline: bool) -> None:
    print(f"\n### {suite}\n")
    _row("Job", "MB", "brc, s", "MB/s", "Against", "Its s", "Ratio", *["Baseline's ratio"] * baseline, "Notes")
    _row("---", "--:", "--:", "--:", "---", "--:", "--:", *["--:"] * baseline, "---")


def print_result(result: Result, baseline: bool) -> None:
    megabytes = result.size / 1e6
    ours = [
        _figure(megabytes, 0),
        _figure(result.seconds, 3),
        _figure(result.seconds and megabytes / result.seconds, 0),
    ]
    theirs = [result.peer, _figure(result.peer_seconds, 3), _figure(result.ratio)]
    _row(result.job, *ours, *theirs, *[_figure(result.baseline_ratio)] * baseline, "; ".join(result.notes))


def print_summary(suites: Mapping[str, Sequence[Result]], baseline: bool) -> None:
    """A mean hides a cliff, so the job on which brc does worst stands beside it."""
    print("\n### Summary\n")
    _row("Suite", "Against", "Jobs", "Geometric mean", "Worst", "Worst job")
    _row("---", "---", "--:", "--:", "--:", "---")
    for suite, results in suites.items():
        rivals = {"peers": {result.job: result.ratio for result in results if result.ratio}}
        if baseline:
            rivals["baseline"] = {result.job: result.baseline_ratio for result in results if result.baseline_ratio}
        for rival, ratios in rivals.items():
            figures = ["", "", ""]
            if ratios:
                worst = min(ratios, key=ratios.__getitem__)
                figures = [_figure(statistics.geometric_mean(ratios.values())), _figure(ratios[worst]), worst]
            _row(suite, rival, f"{len(ratios)} of {len(results)}", *figures)


def _figure(number: float | None, decimals: int = 2) -> str:
    return "" if number is None else f"{number:.{decimals}f}"


def _row(*cells: str) -> None:
    print("|", " | ".join(cell.replace("|", r"\|") for cell in cells), "|", flush=True)
