"""Exact statistics for each key of huge tables and logs, as Arrow tables.

Each function runs the command of its name. Keywords are its long flags, with `_` for `-`: a list repeats a flag, `True`
gives one that has no value, and `None` or `False` leaves it out.

>>> brc.run("requests.csv", group="route", fields="ms", agg=["count", "p99"], where="status >= 500")
"""

import pathlib
import tempfile
from collections.abc import Mapping
from typing import Unpack

import pyarrow

from brc import _tables
from brc._command import Error, Path, Paths, Warning, call
from brc._flags import DescribeFlags, MergeFlags, RunFlags, SqlFlags
from brc._spread import spread

__all__ = ["Error", "Warning", "describe", "merge", "run", "sql"]


def run(
    paths: Paths,
    *,
    executor: object = None,
    scratch: Path | None = None,
    tasks: int | None = None,
    **flags: Unpack[RunFlags],
) -> pyarrow.Table:
    """Returns the statistics `agg` of the columns `fields`, for each value of the columns `group`.

    `paths` are files, folders, globs or `s3://` names. `workers` is a hosts file, or a list of addresses. With `save`,
    the state is written and the table is empty.

    `executor` is a Dask client, `"ray"`, or any `concurrent.futures.Executor`. The work then runs there, as so many
    `tasks` at a time, which all see the input and the folder or `s3://` prefix `scratch`.
    """
    return call("run", [paths], flags) if executor is None else spread("run", [paths], flags, executor, scratch, tasks)


def sql(
    statement: str,
    *paths: Paths,
    tables: Mapping[str, object] | None = None,
    executor: object = None,
    scratch: Path | None = None,
    tasks: int | None = None,
    **flags: Unpack[SqlFlags],
) -> pyarrow.Table:
    """Returns the result of one SELECT, over `paths` or over the input that its FROM names.

    `tables` gives names to paths, Arrow tables or data frames, which the statement may join. With an `executor`, as
    `run` has it, the statement must start by grouping one table.
    """
    with tempfile.TemporaryDirectory(prefix="brc-tables-") as folder:
        named = [
            f"{name}={_tables.write(frame, pathlib.Path(folder, str(number)))}"
            for number, (name, frame) in enumerate((tables or {}).items())
        ]
        arguments, all_flags = [statement, *paths], {**flags, "table": [flags.get("table") or [], named]}
        if executor is None:
            return call("sql", arguments, all_flags)
        return spread("sql", arguments, all_flags, executor, scratch, tasks)


def describe(*paths: Paths, **flags: Unpack[DescribeFlags]) -> pyarrow.Table:
    """Returns a row for each column or JSON path. A `distinct` above 2,048 is an estimate."""
    return call("describe", paths, flags)


def merge(*states: Paths, **flags: Unpack[MergeFlags]) -> pyarrow.Table:
    """Returns what one run over all the input of some saved states would. With `save`, they become one state."""
    return call("merge", states, flags)
