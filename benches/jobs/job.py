"""One question for every engine. The peers are told the types, and compute in floats."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl
from polars import col

FLOAT, INT, TEXT = pl.Float64, pl.Int64, pl.String
SQL_TYPES: dict[type[pl.DataType], str] = {FLOAT: "DOUBLE", INT: "BIGINT", TEXT: "VARCHAR"}
Query = Callable[..., pl.LazyFrame]


@dataclass(frozen=True)
class Job:
    name: str
    input: str
    ours: list[str]  # brc-coord's arguments, before the file
    source: str  # The table t, for DuckDB. FILE stands for the path.
    sql: str
    keys: int  # How many leading columns of the answer are keys
    polars: Query | None = None
    clickhouse: str | None = None
    side: str | None = None  # A second input, for which SIDE stands. Polars gets both paths.
    # The column that ranks a top N. Polars breaks ties as it likes, so only that column of its answer is compared.
    ranked_by: int | None = None
    # What to compare of brc's answer and of DuckDB's, where their columns differ
    compared: tuple[str, str] = ("*", "*")
    rounds: int = 5


def run(flags: str) -> list[str]:
    return ["run", *shlex.split(flags)]


def csv(options: str = "") -> str:
    return f"read_csv('FILE', header=true{', ' * bool(options)}{options})"


def sql(
    name: str, input: str, source: str, text: str, keys: int, polars: Query, *flags: str, ranked_by: int | None = None
) -> Job:
    """brc and DuckDB get the same text."""
    return Job(name, input, ["sql", *flags, text], source, text, keys, polars, ranked_by=ranked_by)


V = col("v")
USUAL = (
    "count(v), min(v), avg(v), max(v)",
    [V.count().alias("n"), V.min().alias("low"), V.mean().alias("mean"), V.max().alias("high")],
)
KEY = ("k", "k", col("k"))


def by_key(
    name: str,
    input: str | None = None,
    flags: str = "",
    type: type[pl.DataType] = FLOAT,
    options: str = "",
    where: str = "",
    stats: tuple[str, pl.Expr | Sequence[pl.Expr]] = USUAL,
    key: tuple[str, str, pl.Expr] = KEY,
    prepare: Query = lambda frame: frame,
    ignore_errors: bool = False,
) -> Job:
    """Statistics of v by one key. `stats` is DuckDB's and Polars', and `key` is brc's, DuckDB's and Polars'."""

    def polars(file: str) -> pl.LazyFrame:
        rows = prepare(pl.scan_csv(file, schema_overrides={"v": type}, ignore_errors=ignore_errors))
        return rows.group_by(key[2].alias("key")).agg(stats[1]).sort("key")

    source = csv(f"types={{'v': '{SQL_TYPES[type]}'}}{options}")
    text = f"SELECT {key[1]}, {stats[0]} FROM t {where} GROUP BY 1 ORDER BY 1"
    return Job(name, input or f"{name}.csv", run(f"-g {key[0]} -f v {flags}"), source, text, 1, polars)
