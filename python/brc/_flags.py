"""The keywords of each function. `brc-coord COMMAND --help` says what they mean."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from brc._command import Path

Texts = str | Sequence[str]
# By name, or by number from 1.
Columns = str | int | Sequence[str | int]
# Perhaps with a suffix, as in `200M` or `64MiB`.
Amount = int | str


class _Answering(TypedDict, total=False):
    round: int | None
    optional: Texts | None
    rejects: Path | None
    workers: Path | list[str] | None
    local: int | None
    threads: int | None
    memory_limit: Amount | None
    temp_dir: Path | None
    allow_growth: bool
    range_size: Amount | None
    kernel: str | None
    io: str | None
    huge_pages: str | None
    tls_dir: Path | None
    connect_timeout: float | None
    keepalive_timeout: float | None
    wait: float | None
    stall_timeout: float | None
    max_attempts: int | None
    stats_json: Path | None
    quiet: bool


class _Order(TypedDict, total=False):
    sort: str | int | None
    desc: bool
    limit: Amount | None
    per: Columns | None


class DescribeFlags(_Answering, total=False):
    each_host: bool
    allow_missing_hosts: bool
    time_format: str | None
    tz: str | None
    approx: bool
    keep_totals: bool
    exact_keys: bool
    input_format: (
        Literal[
            "csv", "json", "logfmt", "access", "w3c", "ltsv", "haproxy", "envoy", "s3", "alb", "elb", "nlb", "lines"
        ]
        | None
    )
    line_format: str | None
    pattern: str | None
    record_start: str | None
    records: str | None
    year: int | None
    value_end: Literal["blank", "next-pair"] | None
    delimiter: str | None
    whitespace: bool
    header: bool
    no_header: bool
    names: Texts | None
    header_rows: int | None
    skip: Amount | None
    skip_footer: Amount | None
    ragged: bool
    comment: str | None
    quote: str | None
    escape: str | None
    encoding: str | None
    max_record_size: Amount | None
    decimal_comma: bool
    decimal_point: bool
    thousands: str | None
    strip: Texts | None
    accounting: bool
    na: Texts | None
    on_error: str | None
    max_errors: Amount | None


class _ScanFlags(DescribeFlags, total=False):
    save: Path | None
    shard: str | None
    state: Path | None
    checkpoint: float | None
    final: bool
    allow_replaced: bool
    new: Texts | None
    counted: Texts | None


class SqlFlags(_ScanFlags, total=False):
    table: Texts | None


class RunFlags(_ScanFlags, _Order, total=False):
    group: Columns | None
    fields: Columns | None
    agg: Texts | None
    where: Texts | None
    ignore_case: bool


class MergeFlags(_Answering, _Order, total=False):
    save: Path | None
    part: str | None
    new: Texts | None
