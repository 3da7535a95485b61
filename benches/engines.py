"""Answers a workload with DuckDB or Polars, as sorted CSV on standard output.

Column types are given, as a user who knows the file would give them, so that neither engine spends time guessing.

With --serve, Python stays running: each line on standard input asks for one answer, and the reply is the seconds that
it took, from the query to the written CSV. Importing the engine and connecting to it are not counted.
"""

import argparse
import importlib
import os
import sys
import time
from dataclasses import dataclass

MISSING = ["NA", ""]
USUAL = ("count", "min", "mean", "max")
TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"
HOUR_FORMAT = "%Y-%m-%dT%H"


@dataclass(frozen=True)
class Question:
    """What every program is asked."""

    groups: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    statistics: tuple[str, ...] = USUAL
    # A key column of times in UTC, which is grouped by the hour.
    hourly: str | None = None
    # A column, and the least value that a row must have there.
    at_least: tuple[str, int] | None = None

    def brc_flags(self) -> tuple[str, ...]:
        groups = (f"{name}:hour" if name == self.hourly else name for name in self.groups)
        where = ("--where", "{} >= {}".format(*self.at_least)) if self.at_least else ()
        return ("-g", ",".join(groups), "-f", ",".join(self.fields), "-a", ",".join(self.statistics), *where)

    def numeric(self) -> tuple[str, ...]:
        return (*self.fields, self.at_least[0]) if self.at_least else self.fields


PAIRS = Question(("key",), ("value",), ("min", "mean", "max"))
WIDE_GROUPS, WIDE_FIELDS = ("carrier", "origin"), ("arr_delay", "dep_delay")
TABLE_QUESTIONS = {
    "wide": Question(WIDE_GROUPS, WIDE_FIELDS),
    "wide-filter": Question(WIDE_GROUPS, WIDE_FIELDS, at_least=("distance", 1000)),
    "wide-hour": Question(("time_hour", "origin"), WIDE_FIELDS, hourly="time_hour"),
    "wide-stddev": Question(WIDE_GROUPS, WIDE_FIELDS, ("stddev",)),
    "wide-p99": Question(WIDE_GROUPS, WIDE_FIELDS, ("p99",)),
    "quoted": Question(("Castle 1",), ("Castle 10",)),
}


def run_duckdb(file: str, threads: int, question: Question, output: str) -> float:
    if question is PAIRS:
        options = "header = false, delim = ';', quote = '', columns = {'key': 'VARCHAR', 'value': 'DOUBLE'}"
    else:
        types = {name: "TIMESTAMP" if name == question.hourly else "VARCHAR" for name in question.groups}
        types |= {name: "DOUBLE" for name in question.numeric()}
        options = f"header = true, delim = ',', quote = '\"', escape = '\"', nullstr = {MISSING}, types = {types}"
    calls = {"stddev": "stddev_samp({})", "p99": "quantile_cont({}, 0.99)"}
    columns = [
        f"""date_trunc('hour', "{name}") AS "{name}" """ if name == question.hourly else f'"{name}"'
        for name in question.groups
    ]
    columns += [
        calls.get(statistic, statistic + "({})").format(f'"{name}"')
        for name in question.fields
        for statistic in question.statistics
    ]
    where = 'WHERE "{}" >= {}'.format(*question.at_least) if question.at_least else ""
    quoted_file, quoted_output = (path.replace("'", "''") for path in (file, output))
    query = f"SELECT {', '.join(columns)} FROM read_csv('{quoted_file}', {options}) {where} GROUP BY ALL ORDER BY ALL"
    style = f"FORMAT csv, HEADER true, USE_TMP_FILE false, TIMESTAMPFORMAT '{HOUR_FORMAT}'"
    # A new database each time, so that none of its caches holds the file.
    with importlib.import_module("duckdb").connect(config={"threads": threads}) as connection:
        connection.execute("SET enable_progress_bar = false")
        started = time.perf_counter()
        connection.execute(f"COPY ({query}) TO '{quoted_output}' ({style})")
        return time.perf_counter() - started


def run_polars(file: str, threads: int, question: Question, output: str) -> float:
    os.environ["POLARS_MAX_THREADS"] = str(threads)  # Read at import.
    polars = importlib.import_module("polars")
    started = time.perf_counter()
    types = {name: polars.String for name in question.groups} | {name: polars.Float64 for name in question.numeric()}
    if question is PAIRS:
        rows = polars.scan_csv(file, separator=";", has_header=False, quote_char=None, schema=types)
    else:
        rows = polars.scan_csv(file, infer_schema=False, schema_overrides=types, null_values=MISSING)
    if question.at_least:
        rows = rows.filter(polars.col(question.at_least[0]) >= question.at_least[1])
    if question.hourly:
        rows = rows.with_columns(polars.col(question.hourly).str.to_datetime(TIME_FORMAT).dt.truncate("1h"))
    calls = {"stddev": ("std",), "p99": ("quantile", 0.99, "linear")}
    statistics = {}
    for name in question.fields:
        for statistic in question.statistics:
            method, *arguments = calls.get(statistic, (statistic,))
            statistics[f"{name}_{statistic}"] = getattr(polars.col(name), str(method))(*arguments)
    answer = rows.group_by(question.groups).agg(**statistics).sort(question.groups).collect(engine="streaming")
    with open(output, "wb") as out:
        answer.write_csv(out, datetime_format=HOUR_FORMAT)
    return time.perf_counter() - started


ENGINES = {"duckdb": run_duckdb, "polars": run_polars}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", choices=ENGINES)
    parser.add_argument("workload", help="one that is not about a table is taken to have `name;12.3` rows")
    parser.add_argument("file")
    parser.add_argument("threads", type=int)
    parser.add_argument("--serve", metavar="FILE", help="stay running, and write each answer to this file")
    args = parser.parse_args()
    run, question = ENGINES[args.engine], TABLE_QUESTIONS.get(args.workload, PAIRS)
    if args.serve:
        for _ in sys.stdin:
            print(run(args.file, args.threads, question, args.serve), flush=True)
    else:
        run(args.file, args.threads, question, "/dev/stdout")


if __name__ == "__main__":
    main()
