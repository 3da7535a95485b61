"""Many keys, distinct counts and percentiles."""

import polars as pl
from polars import col

from jobs.job import INT, Job, by_key, csv, run

TAILS = ("median(v), quantile_cont(v, 0.99)", [col("v").median().alias("median"), col("v").quantile(0.99, "linear")])


SIX = "id1,id2,id3,id4,id5,id6"
GROUPS = [
    by_key("keys-100k", type=INT),
    by_key("keys-1m", type=INT),
    by_key("keys-10m", type=INT),
    Job(
        "top-of-10m",
        "keys-10m.csv",
        run("-g k -f v -a sum --sort v_sum --desc --limit 10"),
        csv(),
        "SELECT k, sum(v) FROM t GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10",
        1,
        lambda file: pl.scan_csv(file).group_by("k").agg(col("v").sum()).top_k(10, by="v"),
        ranked_by=1,
    ),
    Job(
        "distinct",
        "keys-10m.csv",
        run("-g site -f k -a distinct"),
        csv(),
        "SELECT site, count(DISTINCT k) FROM t GROUP BY 1 ORDER BY 1",
        1,
        lambda file: pl.scan_csv(file).group_by("site").agg(col("k").n_unique()),
    ),
    by_key("tails-cents", "plain.csv", "-a median,p99", stats=TAILS),
    by_key("tails-distinct", "distinct-values.csv", "-a median,p99", stats=TAILS),
    by_key("median-1m", "keys-1m.csv", "-a median", type=INT, stats=("median(v)", col("v").median())),
    Job(
        "h2o-6",
        "h2o.csv",
        run("-g id4,id5 -f v3 -a median,stddev"),
        csv(),
        "SELECT id4, id5, median(v3), stddev(v3) FROM t GROUP BY ALL ORDER BY ALL",
        2,
        lambda file: (
            pl.scan_csv(file)
            .group_by("id4", "id5")
            .agg(col("v3").median().alias("median"), col("v3").std())
            .sort("id4", "id5")
        ),
    ),
    Job(
        "h2o-10",
        "h2o.csv",
        run(f"-g {SIX} -f v3 -a sum,count"),
        csv(),
        f"SELECT {SIX}, sum(v3), count(v3) FROM t GROUP BY ALL ORDER BY ALL",
        6,
        lambda file: pl.scan_csv(file).group_by(SIX.split(",")).agg(col("v3").sum(), pl.len()).sort(SIX.split(",")),
    ),
]
