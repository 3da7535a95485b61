"""Plain questions of tables: many spellings of numbers, keys and times, and archives."""

from dataclasses import replace

import polars as pl
from polars import col

from jobs.job import FLOAT, INT, TEXT, Job, by_key, csv, run

NA_TABLE = csv("nullstr='NA'")
SPREAD = ("avg(v), stddev(v)", [col("v").mean().alias("mean"), col("v").std()])


def mean_and_max(name: str) -> list[pl.Expr]:
    return [col(name).mean().name.suffix("_mean"), col(name).max()]


def hours(name: str, column: str, flags: str, sql: str, expression: pl.Expr) -> Job:
    job = by_key(
        name, "times.csv", flags, options=", all_varchar=true", key=(f"{column}:hour", "", expression.dt.truncate("1h"))
    )
    text = (
        f"SELECT strftime(h, '%Y-%m-%dT%H'), * EXCLUDE h FROM (SELECT date_trunc('hour', {sql}) h, "
        "count(v), min(v), avg(v), max(v) FROM t GROUP BY 1) ORDER BY 1"
    )
    return replace(job, sql=text)


SHAPES = [
    *map(by_key, ["plain", "floats", "log-normal", "exponents", "savetxt", "doubled-quotes", "uuids", "urls"]),
    by_key("integers", type=INT),
    by_key("nanoseconds", type=INT),
    by_key("padded"),
    by_key("p-values", flags="-a mean,stddev", stats=SPREAD),
    by_key(
        "money",
        flags="-a sum --thousands , --strip $",
        type=TEXT,
        stats=(
            "sum(replace(v[2:], ',', '')::DOUBLE)",
            col("v").str.slice(1).str.replace_all(",", "", literal=True).cast(FLOAT).sum(),
        ),
    ),
    by_key("bad-rows", flags="--on-error skip", options=", ignore_errors=true", ignore_errors=True),
    by_key(
        "accents",
        flags="--where 'k != 東京'",
        where="WHERE k != '東京'",
        key=("tag", "tag", col("tag")),
        prepare=lambda frame: frame.filter(col("k") != "東京"),
    ),
    hours(
        "offset-hours",
        "offset",
        "",
        '"offset"::TIMESTAMPTZ::TIMESTAMP',
        col("offset").str.to_datetime("%Y-%m-%d %H:%M:%S%.f%:z"),
    ),
    hours(
        "epoch-hours", "epoch", "--time-format epoch", "make_timestamp(epoch::BIGINT * 1000000)", pl.from_epoch("epoch")
    ),
    hours(
        "pattern-hours",
        "dmy",
        "--time-format '%d/%m/%Y %H:%M:%S'",
        "strptime(dmy, '%d/%m/%Y %H:%M:%S')",
        col("dmy").str.to_datetime("%d/%m/%Y %H:%M:%S"),
    ),
    Job(
        "wide",
        "wide.csv",
        run("-g carrier,origin -f arr_delay,dep_delay -a mean,max"),
        NA_TABLE,
        "SELECT carrier, origin, avg(arr_delay), max(arr_delay), avg(dep_delay), max(dep_delay) FROM t GROUP BY ALL ORDER BY ALL",
        2,
        lambda file: (
            pl.scan_csv(file, null_values="NA")
            .group_by("carrier", "origin")
            .agg(*mean_and_max("arr_delay"), *mean_and_max("dep_delay"))
            .sort("carrier", "origin")
        ),
    ),
    Job(
        "quoted",
        "quoted.csv",
        run("-g 'Castle 1' -f 'Castle 10' -a mean"),
        csv("types={'Castle 1': 'VARCHAR', 'Castle 10': 'DOUBLE'}"),
        'SELECT "Castle 1", avg("Castle 10") FROM t GROUP BY 1 ORDER BY 1',
        1,
        lambda file: (
            pl.scan_csv(file, schema_overrides={"Castle 1": TEXT, "Castle 10": FLOAT})
            .group_by("Castle 1")
            .agg(col("Castle 10").mean())
        ),
    ),
]

ARCHIVES = [
    by_key("gzip", "one-member.csv.gz"),
    by_key("bgzf", "blocks.csv.gz"),
    by_key("zstd", "one-frame.csv.zst"),
    by_key("zstd-frames", "frames.csv.zst"),
]


DESCRIBE = [
    Job(
        "describe",
        "wide.csv",
        ["describe"],
        f"(SUMMARIZE FROM {NA_TABLE})",
        "FROM t",
        3,
        compared=(
            '"column", min, max, count::BIGINT + missing::BIGINT, mean',
            "column_name, min, max, count, CASE WHEN column_type NOT LIKE 'TIME%' THEN avg END",
        ),
        rounds=2,
    )
]
