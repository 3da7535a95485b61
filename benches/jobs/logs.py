"""Questions of logs and of JSON."""

import polars as pl
from polars import col

from jobs.job import FLOAT, INT, TEXT, Job, run

LINES = "read_csv('FILE', header=false, delim='\\t', quote='', columns={'line': 'VARCHAR'})"


LOG = ["client", "ident", "user", "time", "zone", "request", "status", "bytes", "referer", "agent"]
LOG_SOURCE = (
    "read_csv('FILE', header=false, auto_detect=false, delim=' ', columns={"
    + ", ".join(f"'{c}': '{'BIGINT' if c == 'bytes' else 'VARCHAR'}'" for c in LOG)
    + "})"
)
EVENTS = (
    "(SELECT did, time_us, kind, \"commit\" FROM read_ndjson('FILE', columns={'did': 'VARCHAR', 'time_us': 'BIGINT', "
    "'kind': 'VARCHAR', 'commit': 'STRUCT(operation VARCHAR, collection VARCHAR, size BIGINT)'}))"
)


def lines(file: str) -> pl.LazyFrame:
    return pl.scan_csv(file, separator="\t", has_header=False, quote_char=None, new_columns=["line"])


def log(file: str) -> pl.LazyFrame:
    return pl.scan_csv(file, separator=" ", has_header=False, new_columns=LOG)


def events(file: str) -> pl.LazyFrame:
    commit = pl.Struct({"operation": TEXT, "collection": TEXT, "size": INT})
    return pl.scan_ndjson(file, schema={"did": TEXT, "time_us": INT, "kind": TEXT, "commit": commit}).unnest("commit")


def extract(types: str) -> str:
    return f"(SELECT JSONExtract(line, 'Tuple({types})') j FROM file('FILE', LineAsString))"


LOGS = [
    Job(
        "blanks",
        "access.log",
        run("-W -g 9 -f 10 -a sum"),
        LOG_SOURCE,
        "SELECT status, sum(bytes) FROM t GROUP BY 1 ORDER BY 1",
        1,
        lambda file: log(file).group_by("status").agg(col("bytes").sum()),
    ),
    Job(
        "access-paths",
        "access.log",
        run("-g path -f bytes -a sum"),
        LOG_SOURCE,
        "SELECT split_part(request, ' ', 2), sum(bytes) FROM t GROUP BY 1 ORDER BY 1",
        1,
        lambda file: log(file).group_by(col("request").str.split(" ").list.get(1)).agg(col("bytes").sum()),
    ),
    Job(
        "access-hours",
        "access.log",
        run("-g time:hour,status"),
        LOG_SOURCE,
        "SELECT strftime(h, '%Y-%m-%dT%H'), status, n FROM (SELECT date_trunc('hour', strptime(time, '[%d/%b/%Y:%H:%M:%S')) h, status, "
        "count(*) n FROM t GROUP BY ALL) ORDER BY ALL",
        2,
        lambda file: (
            log(file).group_by(col("time").str.to_datetime("[%d/%b/%Y:%H:%M:%S").dt.truncate("1h"), "status").len()
        ),
    ),
    Job(
        "logfmt",
        "app.logfmt",
        run("-g status -f ms -a mean"),
        LINES,
        "SELECT regexp_extract(line, ' status=(\\S+)', 1), avg(regexp_extract(line, ' ms=(\\S+)', 1)::DOUBLE) FROM t GROUP BY 1 ORDER BY 1",
        1,
        lambda file: (
            lines(file)
            .group_by(col("line").str.extract(r" status=(\S+)").alias("status"))
            .agg(col("line").str.extract(r" ms=(\S+)").cast(FLOAT).mean())
        ),
    ),
    Job(
        "json-flat",
        "app.jsonl",
        run("-g path -f ms -a mean,max --where 'status < 500'"),
        "read_ndjson('FILE', columns={'path': 'VARCHAR', 'status': 'BIGINT', 'ms': 'DOUBLE'})",
        "SELECT path, avg(ms), max(ms) FROM t WHERE status < 500 GROUP BY 1 ORDER BY 1",
        1,
        lambda file: (
            pl.scan_ndjson(file, schema={"path": TEXT, "status": INT, "ms": FLOAT})
            .filter(col("status") < 500)
            .group_by("path")
            .agg(col("ms").mean().alias("mean"), col("ms").max())
        ),
        f"SELECT j.path k, avg(j.ms), max(j.ms) FROM {extract('path String, status Int64, ms Float64')} WHERE j.status < 500 GROUP BY k",
    ),
    Job(
        "json-nested",
        "events.jsonl",
        run("-g commit.collection -f commit.size -a count,mean"),
        EVENTS,
        'SELECT "commit".collection, count("commit".size), avg("commit".size) FROM t GROUP BY 1 ORDER BY 1',
        1,
        lambda file: events(file).group_by("collection").agg(col("size").count().alias("n"), col("size").mean()),
        f"SELECT j.commit.collection k, count(j.commit.size), avg(j.commit.size) FROM {extract('commit Tuple(collection String, size Nullable(Int64))')} GROUP BY k",
    ),
]


MORE_LOGS = [
    Job(
        "container",
        "container.log",
        run("-g path -f ms -a mean"),
        LINES,
        'SELECT j.path, avg(j.ms) FROM (SELECT from_json(line[41:], \'{"path": "VARCHAR", "ms": "DOUBLE"}\') j FROM t) GROUP BY 1',
        1,
        lambda file: (
            lines(file)
            .select(col("line").str.slice(40).str.json_decode(pl.Struct({"path": TEXT, "ms": FLOAT})).struct.unnest())
            .group_by("path")
            .agg(col("ms").mean())
        ),
    ),
    Job(
        "syslog",
        "syslog.log",
        run("-g host,program"),
        LINES,
        "SELECT split_part(line, ' ', 2), split_part(split_part(line, ' ', 3), '[', 1), count(*) FROM t GROUP BY ALL",
        2,
        lambda file: (
            lines(file)
            .select(col("line").str.splitn(" ", 4).struct.unnest())
            .group_by("field_1", col("field_2").str.splitn("[", 2).struct.field("field_0"))
            .len()
        ),
    ),
    Job(
        "json-array",
        "trail.json",
        run("-g name -f request.bytes -a sum"),
        "read_json('FILE', format='array', columns={'name': 'VARCHAR', 'request': 'STRUCT(bytes BIGINT)'})",
        "SELECT name, sum(request.bytes) FROM t GROUP BY 1",
        1,
    ),
]
