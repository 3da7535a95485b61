#!/usr/bin/env python3
"""Makes random tables and statements, and checks that brc answers as DuckDB does. Needs the duckdb package.

A table is CSV, whose header is declared or not, or JSON Lines. Some statements have aliases that shadow columns, and
some run in a zone with daylight saving, on times around its changes. Some run under a tiny memory limit, and some
while a worker is killed.

It stays clear of the differences that docs/sql.md lists, and of `mode`, whose ties DuckDB breaks at will.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
import threading
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
from random_sql.groups import COLUMNS, JSON_COLUMNS, shown
from random_sql.stages import StagesWriter
from random_sql.workers import failing_cluster

STATEMENTS_PER_TABLE = 20
STATEMENTS_PER_KILL = 25
TUNINGS = [[], ["--kernel", "scalar"], ["-j", "3", "--range-size", "700"], ["--memory-limit", "4M"]]


def agrees(ours: Any, theirs: Any) -> bool:
    if isinstance(theirs, float) and math.isnan(theirs):
        return ours is None
    if ours is None or theirs is None or isinstance(theirs, bool):
        return ours is theirs or ours == json.dumps(theirs) != "null"
    if isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(agrees, ours, theirs))
    if isinstance(theirs, float):
        return math.isclose(float(ours), theirs, rel_tol=1e-7, abs_tol=1e-7)
    if isinstance(theirs, int | Decimal):
        return Decimal(ours) == theirs
    return bool(ours == shown(theirs))


def difference(coord: Path, table: Path, statement: str, flags: list[str], want: list[dict[str, Any]]) -> str | None:
    command = [str(coord), "sql", "--format", "json", *flags, statement, str(table)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    if done.returncode != 0:
        return f"exit {done.returncode}: {done.stderr.strip()}"
    got = json.loads(done.stdout, parse_float=Decimal)
    if len(got) != len(want):
        return f"{len(got)} rows for {len(want)}"
    for number, (ours, theirs) in enumerate(zip(got, want, strict=True), 1):
        for (our_name, our_value), (name, value) in zip(ours.items(), theirs.items(), strict=True):
            if our_name != name:
                return f"the name {our_name} for {name}"
            if not agrees(our_value, value):
                return f"row {number}, {name}: {our_value!r} for {value!r}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coord", type=Path, help="the brc-coord program")
    parser.add_argument("--statements", type=int, default=2000, help="how many DuckDB must answer")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    # With one thread, ties go to the earlier row.
    database = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    database.execute("SET error_on_division_by_zero = false")
    writer, compared, refused, failed, kills = StagesWriter(args.seed), 0, 0, 0, 0
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "t.txt")
        while compared < args.statements:
            if (compared + refused) % STATEMENTS_PER_TABLE == 0:
                writer.table(table)
                as_json = f"read_json(?, format = 'newline_delimited', columns = {JSON_COLUMNS})"
                source = as_json if writer.is_json else f"read_csv(?, header = true, columns = {COLUMNS})"
                database.execute(f"CREATE OR REPLACE TABLE t AS FROM {source}", [str(table)])
            statement, flags = writer.statement()
            database.execute(f"SET TimeZone = '{writer.zone if flags else 'UTC'}'")
            flags += ["-H"] if not writer.is_json and writer.chance(0.5) else []
            try:
                answer = database.sql(statement)
                want = [dict(zip(answer.columns, row, strict=True)) for row in answer.fetchall()]
            except (duckdb.OutOfRangeException, duckdb.ConversionException):
                # Its numbers overflow.
                refused += 1
                continue
            compared += 1
            if compared % STATEMENTS_PER_KILL == 0:
                killed = threading.Event()
                with failing_cluster(args.coord.with_name("brc-worker"), table.parent, killed) as hosts:
                    flags += ["--workers", str(hosts), "--range-size", "700"]
                    problem = difference(args.coord, table, statement, flags, want)
                kills += killed.is_set()
            else:
                flags += writer.random.choice(TUNINGS)
                problem = difference(args.coord, table, statement, flags, want)
            if problem:
                failed += 1
                print(f"{statement} {' '.join(flags)}\n  {problem}")
    print(f"{compared - failed} agree, {failed} differ; {kills} lost a worker; DuckDB overflowed on {refused} more")
    return int(failed > 0 or (kills == 0 and compared >= 4 * STATEMENTS_PER_KILL))


if __name__ == "__main__":
    sys.exit(main())
