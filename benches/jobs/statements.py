"""Statements after db-benchmark, TPC-H and JSONBench."""

import polars as pl
from polars import col

from jobs.job import Job, csv, sql
from jobs.logs import EVENTS, events


def h2o(number: int, keys: str, outputs: str, *expressions: pl.Expr) -> Job:
    return sql(
        f"h2o-{number}",
        "h2o.csv",
        csv(),
        f"SELECT {keys}, {outputs} FROM t GROUP BY {keys} ORDER BY {keys}",
        keys.count(",") + 1,
        lambda file: pl.scan_csv(file).group_by(keys.split(", ")).agg(expressions).sort(keys.split(", ")),
    )


LINE = "orderkey,partkey,suppkey,linenumber,quantity,price,discount,tax,returnflag,linestatus,shipdate,commitdate,receiptdate,instruct,mode,remark"
LINE_TYPES = {"quantity": "DOUBLE", "price": "DOUBLE", "discount": "DOUBLE", "tax": "DOUBLE", "shipdate": "DATE"}
LINE_SOURCE = (
    "read_csv('FILE', header=false, auto_detect=false, delim='|', columns={"
    + ", ".join(f"'{c}': '{LINE_TYPES.get(c, 'VARCHAR')}'" for c in [*LINE.split(","), "rest"])
    + "})"
)
NET = col("price") * (1 - col("discount"))
CREATED = "WHERE kind = 'commit' AND \"commit\".operation = 'create'"


def lineitem(file: str) -> pl.LazyFrame:
    return pl.scan_csv(file, separator="|", has_header=False, new_columns=[*LINE.split(","), "rest"])


def created(file: str) -> pl.LazyFrame:
    return events(file).filter((col("kind") == "commit") & (col("operation") == "create"))


SQL = [
    h2o(1, "id1", "sum(v1)", col("v1").sum()),
    h2o(2, "id1, id2", "sum(v1)", col("v1").sum()),
    h2o(3, "id3", "sum(v1), avg(v3)", col("v1").sum(), col("v3").mean()),
    h2o(4, "id4", "avg(v1), avg(v2), avg(v3)", col("v1", "v2", "v3").mean()),
    h2o(5, "id6", "sum(v1), sum(v2), sum(v3)", col("v1", "v2", "v3").sum()),
    h2o(7, "id3", "max(v1) - min(v2)", col("v1").max() - col("v2").min()),
    h2o(8, "id6", "max(v3, 2)[1], max(v3, 2)[2]", col("v3").max().alias("first"), col("v3").top_k(2).min()),
    h2o(9, "id2, id4", "corr(v1, v2) * corr(v1, v2)", pl.corr("v1", "v2") ** 2),
    sql(
        "tpch-1",
        "lineitem.tbl",
        LINE_SOURCE,
        "SELECT returnflag, linestatus, sum(quantity), sum(price), sum(price * (1 - discount)), sum(price * (1 - discount) * (1 + tax)), "
        "avg(quantity), avg(price), avg(discount), count(*) FROM t WHERE shipdate <= DATE '1998-12-01' - INTERVAL 90 DAY GROUP BY 1, 2 ORDER BY 1, 2",
        2,
        lambda file: (
            lineitem(file)
            .filter(col("shipdate") <= "1998-09-02")
            .group_by("returnflag", "linestatus")
            .agg(
                col("quantity", "price").sum(),
                NET.sum().alias("net"),
                (NET * (1 + col("tax"))).sum().alias("charge"),
                col("quantity", "price", "discount").mean().name.suffix("_mean"),
                pl.len(),
            )
        ),
        "--names",
        LINE,
    ),
    sql(
        "tpch-6",
        "lineitem.tbl",
        LINE_SOURCE,
        "SELECT sum(price * discount) FROM t WHERE shipdate >= DATE '1994-01-01' AND shipdate < DATE '1995-01-01' "
        "AND discount BETWEEN 0.05 AND 0.07 AND quantity < 24",
        0,
        lambda file: (
            lineitem(file)
            .filter(
                col("shipdate").str.starts_with("1994")
                & col("discount").is_between(0.05, 0.07)
                & (col("quantity") < 24)
            )
            .select((col("price") * col("discount")).sum())
        ),
        "--names",
        LINE,
    ),
    sql(
        "events-users",
        "events.jsonl",
        EVENTS,
        f'SELECT "commit".collection, count(*), count(DISTINCT did) FROM t {CREATED} GROUP BY 1 ORDER BY 2 DESC',
        1,
        lambda file: created(file).group_by("collection").agg(pl.len(), col("did").n_unique()),
    ),
    sql(
        "events-hours",
        "events.jsonl",
        EVENTS,
        f'SELECT "commit".collection, hour(make_timestamp(time_us)), count(*) FROM t {CREATED} '
        "AND \"commit\".collection IN ('post', 'repost', 'like') GROUP BY 1, 2 ORDER BY 2, 1",
        2,
        lambda file: (
            created(file)
            .filter(col("collection").is_in(["post", "repost", "like"]))
            .group_by("collection", pl.from_epoch("time_us", "us").dt.hour())
            .len()
        ),
    ),
    sql(
        "events-span",
        "events.jsonl",
        EVENTS,
        f"SELECT did, max(time_us) - min(time_us) AS span FROM t {CREATED} AND \"commit\".collection = 'post' GROUP BY 1 ORDER BY span DESC, did LIMIT 3",
        1,
        lambda file: (
            created(file)
            .filter(col("collection") == "post")
            .group_by("did")
            .agg(span=col("time_us").max() - col("time_us").min())
            .top_k(3, by="span")
        ),
        ranked_by=1,
    ),
    sql(
        "patterns",
        "urls.csv",
        csv(),
        "SELECT regexp_extract(k, '/audio/(..)', 1), count(*) FROM t WHERE k LIKE '%ab%' OR tag = 'red' GROUP BY 1 ORDER BY 1",
        1,
        lambda file: (
            pl.scan_csv(file)
            .filter(col("k").str.contains("ab", literal=True) | (col("tag") == "red"))
            .group_by(col("k").str.extract("/audio/(..)"))
            .len()
        ),
    ),
]
