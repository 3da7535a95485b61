"""Races brc against the fastest of DuckDB, Polars and ClickHouse.

brc is timed as a whole command, and the engines inside this Python, from opening the file to a written result.
"""

import functools
from pathlib import Path

import duckdb

import fingerprints
import measure
import page_cache
from contest import Result, Setup
from jobs.job import Job
from measure import Program


@functools.cache
def database(threads: int) -> duckdb.DuckDBPyConnection:
    db = duckdb.connect(config={"threads": threads, "autoinstall_known_extensions": False})
    db.execute("SET enable_progress_bar=false; SET TimeZone='UTC'")
    return db


def fill(text: str, files: list[Path]) -> str:
    for mark, file in zip(["'FILE'", "'SIDE'"], files, strict=False):
        text = text.replace(mark, literal(file))
    return text


def literal(file: Path) -> str:
    return "'" + str(file).replace("'", "''") + "'"


def engines(job: Job, files: list[Path], folder: Path, threads: int) -> list[Program]:
    """Those that the job has a query for. DuckDB is always the first."""
    db, outputs = database(threads), {name: folder / f"{name}.csv" for name in ("DuckDB", "Polars", "ClickHouse")}
    copy = fill(f"COPY (WITH t AS (FROM {job.source}) {job.sql}) TO {literal(outputs['DuckDB'])}", files)

    def polars() -> None:
        assert job.polars
        job.polars(*map(str, files)).collect(engine="streaming").write_csv(outputs["Polars"])

    def clickhouse() -> None:
        import chdb  # Large, and few jobs need it.

        query = fill(f"{job.clickhouse} SETTINGS max_threads={threads}, max_parsing_threads={threads}", files)
        outputs["ClickHouse"].write_bytes(chdb.query(query, "CSVWithNames").bytes())

    programs = [Program("DuckDB", outputs["DuckDB"], lambda: db.execute(copy))]
    if job.polars:
        programs.append(Program("Polars", outputs["Polars"], polars))
    if job.clickhouse:
        programs.append(Program("ClickHouse", outputs["ClickHouse"], clickhouse))
    return programs


def race(job: Job, setup: Setup, folder: Path, result: Result) -> None:
    files = [setup.shop.path(name) for name in (job.input, job.side) if name]
    result.size = files[0].stat().st_size
    page_cache.load(files[0], "large")
    take = functools.partial(fingerprints.take, database(setup.threads))

    def brc(name: str, coord: Path) -> Program:
        arguments = [*(fill(word, files) for word in job.ours), "-j", str(setup.threads), "--format", "csv"]
        return measure.command(name, [coord, *arguments, files[0]], folder / f"{name}.csv")

    duck, *others = peers = engines(job, files, folder, setup.threads)
    fastest = min(peers, key=lambda peer: min(peer.time(), peer.time()))
    want = take(duck.output, job.keys, job.compared[1])

    def check(program: Program) -> None:
        if job.ranked_by is not None and program in others:
            fingerprints.compare(*(take(p.output, 0, f"#{job.ranked_by + 1}") for p in (program, duck)))
        else:
            fingerprints.compare(take(program.output, job.keys, job.compared[0]), want)

    for other in others:
        result.check(other, check)
    baseline = brc("baseline", setup.baseline) if setup.baseline else None
    if baseline and not result.admits(baseline, check):
        baseline = None
    ours = brc("brc", setup.coord)
    ours.time()
    check(ours)
    programs = [ours, fastest, baseline] if baseline else [ours, fastest]
    measure.take_turns(programs, setup.rounds or job.rounds, turn_around=bool(baseline))
    result.record(ours, fastest)
    result.baseline_ratio = baseline.over(ours) if baseline else None
