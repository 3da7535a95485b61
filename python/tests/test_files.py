"""Arrow and Parquet files, as other programs read them."""

import datetime
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import duckdb
import polars
import pyarrow.ipc
import pyarrow.parquet
import pytest

import brc

READERS = [
    lambda file: pyarrow.parquet.read_table(file).to_pylist(),
    lambda file: duckdb.read_parquet(str(file)).to_arrow_table().to_pylist(),
    lambda file: polars.read_parquet(file).to_dicts(),
]


def save(folder, text, name, *words):
    (folder / "in.csv").write_text(text)
    command = [Path(sys.executable).parent / "brc-coord", *words, "-o", name, "in.csv"]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stderr


@pytest.mark.parametrize("read", READERS)
def test_parquet_has_every_digit(tmp_path, read):
    long, huge = "-1234567890123456789012345678.0123456789", "1" + "0" * 40 + ".5"
    text = f"t,k,v,w\n2026-03-02T09:45:11Z,é,{long},{huge}\n2026-03-02T10:00:00Z,,,1\n"
    messages = save(tmp_path, text, "out.parquet", "run", "-g", "t:hour,k", "-f", "v,w", "-a", "count,sum")
    nine, ten = (datetime.datetime(2026, 3, 2, hour) for hour in (9, 10))
    assert read(tmp_path / "out.parquet") == [
        {"t": nine, "k": "é", "v_count": 1, "v_sum": Decimal(long), "w_count": 1, "w_sum": huge},
        {"t": ten, "k": "", "v_count": 0, "v_sum": None, "w_count": 1, "w_sum": "1"},
    ]
    assert '"w_sum" is written as text' in messages


def test_a_large_result_comes_in_batches(tmp_path):
    save(tmp_path, "k,v\n" + "".join(f"k{row},{row}.5\n" for row in range(40_000)), "out.arrow", "run", "-gk", "-fv")
    file = pyarrow.ipc.open_file(tmp_path / "out.arrow")
    assert file.num_record_batches > 1
    assert sum(file.read_all()["v_max"].to_pylist()) == 40_000**2 // 2
    assert file.read_all() == brc.run(tmp_path / "in.csv", group="k", fields="v")


def test_times_keep_their_kind_and_their_nanoseconds(tmp_path):
    (tmp_path / "in.csv").write_text("t,e\n1969-12-31 23:59:59.000000001,90\n")
    statement = "SELECT min(t::TIMESTAMP) AS t, min(t::DATE) AS d, min(to_timestamp(e)) AS i, max(year(t)) AS y"
    table = brc.sql(statement, tmp_path / "in.csv", tz="Asia/Kolkata")
    assert [str(of) for of in table.schema.types] == ["timestamp[ns]", "date32[day]", "timestamp[us, tz=UTC]", "int64"]
    assert (table["t"][0].value, table["d"][0].value, table["i"][0].value) == (-999_999_999, -1, 90_000_000)


def test_an_empty_result_has_its_columns(tmp_path):
    save(tmp_path, "k,v\na,1\n", "out.parquet", "run", "-gk", "-fv", "-acount", "--where", "v > 1")
    table = pyarrow.parquet.read_table(tmp_path / "out.parquet")
    assert (table.num_rows, table.schema) == (0, pyarrow.schema({"k": "string", "v_count": "int64"}))


def test_a_stream_shares_its_pipe_with_nothing(tmp_path):
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        save(tmp_path, "k\na\n", "-", "run", "-gk", "--format", "arrow", "--stats-json", "-")
    assert (refusal.value.returncode, refusal.value.stdout) == (2, "")
    assert "--stats-json" in refusal.value.stderr


def test_declared_types_show_even_without_rows(tmp_path):
    (tmp_path / "in.csv").write_text("h,v\n9223372036854775807,1.5\n")
    columns = "SELECT h::BIGINT AS h, sum(v)::DECIMAL(18, 2) AS total, avg(v) AS mean"
    table = brc.sql(f"{columns} GROUP BY 1", tmp_path / "in.csv")
    assert table.to_pylist() == [{"h": 2**63 - 1, "total": Decimal("1.50"), "mean": 1.5}]
    assert table.schema.types == [pyarrow.int64(), pyarrow.decimal128(38, 2), pyarrow.float64()]
    assert brc.sql(f"{columns} WHERE v < 0 GROUP BY 1", tmp_path / "in.csv").schema == table.schema


def test_a_quotient_is_the_nearest_float(tmp_path):
    huge = 10**30 + 7
    (tmp_path / "in.csv").write_text(f"k,v\na,1\na,0\na,0\nb,{huge}\nb,0\nb,0\n")
    assert brc.run(tmp_path / "in.csv", group="k", fields="v", agg="mean")["v_mean"].to_pylist() == [1 / 3, huge / 3]


def test_a_missing_bucket_is_null_and_a_bin_is_its_label(tmp_path):
    (tmp_path / "in.csv").write_text("t,v,k\n2026-05-02,2.6,a\n,,b\n")
    table = brc.run(tmp_path / "in.csv", group=["t:quarter", "v:2.5"]).sort_by("v")
    assert table.select(["t", "v"]).to_pydict() == {"t": [None, datetime.datetime(2026, 4, 1)], "v": ["", "2.5"]}
