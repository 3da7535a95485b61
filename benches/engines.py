"""Answers a workload with DuckDB or Polars, as sorted CSV on standard output.

Column types are given, as a user who knows the file would give them, so that neither engine spends time guessing.
"""

import argparse
import importlib
import os
import sys

MISSING = ["NA", ""]


def run_duckdb(file: str, threads: int, groups: list[str], fields: list[str]) -> None:
    if groups:
        types = {name: "VARCHAR" for name in groups} | {name: "DOUBLE" for name in fields}
        options = f"header = true, delim = ',', quote = '\"', escape = '\"', nullstr = {MISSING}, types = {types}"
        functions = ["count", "min", "avg", "max"]
    else:
        options = "header = false, delim = ';', quote = '', columns = {'key': 'VARCHAR', 'value': 'DOUBLE'}"
        groups, fields, functions = ["key"], ["value"], ["min", "avg", "max"]
    columns = [f'"{name}"' for name in groups] + [f'{function}("{name}")' for name in fields for function in functions]
    quoted_file = file.replace("'", "''")
    query = f"SELECT {', '.join(columns)} FROM read_csv('{quoted_file}', {options}) GROUP BY ALL ORDER BY ALL"
    connection = importlib.import_module("duckdb").connect(config={"threads": threads})
    connection.execute("SET enable_progress_bar = false")
    connection.execute(f"COPY ({query}) TO '/dev/stdout' (FORMAT csv, HEADER true, USE_TMP_FILE false)")


def run_polars(file: str, threads: int, groups: list[str], fields: list[str]) -> None:
    os.environ["POLARS_MAX_THREADS"] = str(threads)  # Read at import.
    polars = importlib.import_module("polars")
    if groups:
        types = {name: polars.String for name in groups} | {name: polars.Float64 for name in fields}
        rows = polars.scan_csv(file, infer_schema=False, schema_overrides=types, null_values=MISSING)
        functions = ["count", "min", "mean", "max"]
    else:
        schema = {"key": polars.String, "value": polars.Float64}
        rows = polars.scan_csv(file, separator=";", has_header=False, quote_char=None, schema=schema)
        groups, fields, functions = ["key"], ["value"], ["min", "mean", "max"]
    statistics = {
        f"{name}_{function}": getattr(polars.col(name), function)() for name in fields for function in functions
    }
    rows.group_by(groups).agg(**statistics).sort(groups).collect(engine="streaming").write_csv(sys.stdout.buffer)


ENGINES = {"duckdb": run_duckdb, "polars": run_polars}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", choices=ENGINES)
    parser.add_argument("file")
    parser.add_argument("threads", type=int)
    parser.add_argument("--group", action="append", default=[], help="a key column; none means `name;12.3` rows")
    parser.add_argument("--field", action="append", default=[], help="a value column")
    args = parser.parse_args()
    ENGINES[args.engine](args.file, args.threads, args.group, args.field)


if __name__ == "__main__":
    main()
