"""SQL as analysts type it: expressions, and then rows, subqueries, windows and a join."""

from dataclasses import replace

import polars as pl
from polars import col

from jobs.job import FLOAT, Job, Query, csv, sql


def typed(name: str, text: str, keys: int, polars: Query, ranked_by: int | None = None) -> Job:
    return sql(
        name,
        "requests.csv",
        csv("types={'time': 'TIMESTAMP', 'ms': 'DOUBLE'}"),
        text,
        keys,
        lambda file: polars(pl.scan_csv(file, schema_overrides={"time": pl.Datetime, "ms": FLOAT})),
        ranked_by=ranked_by,
    )


def ordered(name: str, text: str, keys: int, polars: Query, side: str | None = None) -> Job:
    job = sql(
        name,
        "orders.csv",
        csv(),
        text,
        keys,
        lambda file, *rest: polars(pl.scan_csv(file, try_parse_dates=True), *map(pl.scan_csv, rest)),
    )
    return replace(job, side=side)


EXPRESSIONS = [
    typed(
        "minutes",
        "SELECT date_trunc('minute', time), count(*), avg(ms) FROM t GROUP BY 1",
        1,
        lambda t: t.group_by(col("time").dt.truncate("1m")).agg(pl.len(), col("ms").mean()),
    ),
    typed(
        "error-rate",
        "SELECT time_bucket(INTERVAL 5 MINUTE, time), avg(CASE WHEN status >= 500 THEN 1 ELSE 0 END) FROM t GROUP BY 1",
        1,
        lambda t: t.group_by(col("time").dt.truncate("5m")).agg((col("status") >= 500).mean()),
    ),
    typed(
        "sections",
        "SELECT lower(split_part(path, '/', 2)), avg(length(agent)) FROM t GROUP BY 1",
        1,
        lambda t: t.group_by(col("path").str.split("/").list.get(1).str.to_lowercase()).agg(
            col("agent").str.len_chars().mean()
        ),
    ),
    typed(
        "browsers",
        "SELECT regexp_extract(agent, 'Chrome/([0-9]+)', 1), count(*) FROM t WHERE agent LIKE '%Chrome%' GROUP BY 1",
        1,
        lambda t: (
            t.filter(col("agent").str.contains("Chrome", literal=True))
            .group_by(col("agent").str.extract("Chrome/([0-9]+)"))
            .len()
        ),
    ),
    typed(
        "top-clients",
        "SELECT client, count(*) AS n, count(DISTINCT path) FROM t GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10",
        1,
        lambda t: t.group_by("client").agg(pl.len(), col("path").n_unique()).top_k(10, by="len"),
        ranked_by=1,
    ),
    ordered(
        "days",
        'SELECT "at"::DATE, sum(total) FROM t GROUP BY 1',
        1,
        lambda t: t.group_by(col("at").dt.date()).agg(col("total").sum()),
    ),
    ordered(
        "labels",
        'SELECT strftime("at", \'%Y-%m\'), dayname("at"), count(*) FROM t GROUP BY ALL',
        2,
        lambda t: t.group_by(month=col("at").dt.strftime("%Y-%m"), day=col("at").dt.strftime("%A")).len(),
    ),
    ordered(
        "histogram",
        "SELECT (floor(total / 100) * 100)::INT, count(*) FROM t GROUP BY 1",
        1,
        lambda t: t.group_by((col("total") / 100).floor() * 100).len(),
    ),
    ordered(
        "unit-price",
        "SELECT item % 100, avg(total / qty), sum(round(total)) FROM t GROUP BY 1",
        1,
        lambda t: t.group_by(col("item") % 100).agg(
            (col("total") / col("qty")).mean().alias("unit"), col("total").round(mode="half_away_from_zero").sum()
        ),
    ),
    ordered(
        "buyers",
        'SELECT buyer, arg_max(item, id), date_diff(\'day\', min("at"), max("at")), sum(total) FROM t GROUP BY 1 ORDER BY 1',
        1,
        lambda t: (
            t.group_by("buyer")
            .agg(
                col("item").max_by("id"),
                (col("at").max().dt.date() - col("at").min().dt.date()).dt.total_days(),
                col("total").sum(),
            )
            .sort("buyer")
        ),
    ),
]

STAGES = [
    typed(
        "rows",
        "SELECT client, path, ms FROM t WHERE status >= 500 AND ms > 200",
        2,
        lambda t: t.filter((col("status") >= 500) & (col("ms") > 200)).select("client", "path", "ms"),
    ),
    ordered(
        "greatest-rows",
        "SELECT id, buyer, total FROM t ORDER BY total DESC, id LIMIT 100",
        2,
        lambda t: t.top_k(100, by=["total", "id"], reverse=[False, True]).select("id", "buyer", "total"),
    ),
    typed(
        "share",
        "SELECT path, 100 * count(*) / sum(count(*)) OVER () FROM t GROUP BY 1",
        1,
        lambda t: t.group_by("path").len().with_columns(len=100 * col("len") / col("len").sum()),
    ),
    ordered(
        "counts-of-counts",
        "SELECT n, count(*) FROM (SELECT buyer, count(*) AS n FROM t GROUP BY 1) GROUP BY 1",
        1,
        lambda t: t.group_by("buyer").len("n").group_by("n").len(),
    ),
    ordered(
        "lookup",
        "SELECT shelf, sum(total - qty * cost) FROM t JOIN 'SIDE' USING (item) GROUP BY 1",
        1,
        lambda t, items: (
            t.join(items, on="item").group_by("shelf").agg((col("total") - col("qty") * col("cost")).sum())
        ),
        "items.csv",
    ),
    ordered(
        "returning",
        "SELECT count(*) FROM (SELECT id - lag(id) OVER (PARTITION BY buyer ORDER BY id) AS gap FROM t) WHERE gap > 100000",
        0,
        lambda t: t.select((col("id").diff().over("buyer", order_by="id") > 100_000).sum()),
    ),
]
