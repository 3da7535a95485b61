"""The module, as it is installed."""

import datetime
import doctest
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
from decimal import Decimal
from pathlib import Path

import polars
import pyarrow
import pytest

import brc
from brc import _flags

ROOT = Path(__file__).parents[2]
REQUESTS = ROOT / "sample/requests.csv"
PROGRAMS = Path(sys.executable).parent


def written(folder, text):
    (folder / "in.csv").write_text(text)
    return folder / "in.csv"


def test_run_gives_typed_columns(tmp_path):
    file = written(tmp_path, "t,k,v\n2026-05-02,007,1.25\n2026-06-03,007,1\n2026-06-04,007,0\n2026-06-04,x,-5\n")
    table = brc.run(file, group=["t:quarter", "k"], fields="v", agg=["count", "sum", "mean"], where=["v >= 0"])
    assert table.to_pylist() == [
        {"t": datetime.datetime(2026, 4, 1), "k": "007", "v_count": 3, "v_sum": Decimal("2.25"), "v_mean": 0.75}
    ]
    assert table.schema.types[2:] == [pyarrow.int64(), pyarrow.decimal128(38, 2), pyarrow.float64()]


def test_sql_describe_and_merge(tmp_path):
    file = written(tmp_path, "k,v\na,1\nb,2\nb,4\n")
    assert brc.sql("SELECT sum(v) / count(*) AS m, max(v) > 3 AS big", file).to_pylist() == [{"m": 7 / 3, "big": True}]
    assert brc.describe(file).select(["column", "type", "distinct"]).to_pydict() == {
        "column": ["k", "v"],
        "type": ["text", "number"],
        "distinct": [2, 3],
    }
    for index in range(2):
        assert brc.run(file, group="k", shard=f"{index}/2", save=tmp_path / f"{index}.state").num_columns == 0
    assert brc.merge(tmp_path.glob("*.state"), desc=True).to_pydict() == {"k": ["b", "a"], "count": [2, 1]}


def test_a_failure_has_its_message_and_exit_code(tmp_path):
    file = written(tmp_path, "k,v\na,1\na,x\n")
    for paths, flags, code, words in [
        (file, {}, 1, "in.csv:3: "),
        (file, {"limit": "many"}, 2, "--limit"),
        ("--absent", {}, 3, "--absent"),
    ]:
        with pytest.raises(brc.Error, match=words) as caught:
            brc.run(paths, group="k", fields="v", **flags)
        assert pickle.loads(pickle.dumps(caught.value)).exit_code == code


def test_warnings_become_warnings_at_the_call(tmp_path):
    with pytest.warns(brc.Warning) as caught:
        table = brc.run(written(tmp_path, "k,v\na,1\na,x\n"), group="k", fields="v", on_error="skip")
    assert table["v_count"].to_pylist() == [1]
    assert (str(caught[-1].message), caught[-1].filename) == ("skipped 1 bad row", __file__)


def test_workers_may_be_a_list():
    command = [PROGRAMS / "brc-worker", "--quiet", "--listen", "127.0.0.1:0", "--root", ROOT / "sample"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as worker:
        try:
            address = worker.stdout.readline().split()[-1]
            assert brc.run(REQUESTS, group="route", workers=[address]) == brc.run(REQUESTS, group="route")
        finally:
            worker.kill()


def test_an_interrupt_from_another_thread_ends_the_run_and_its_workers(tmp_path):
    pipe, started = tmp_path / "pipe", []
    os.mkfifo(pipe)

    def children(pid):
        return [
            int(child) for task in Path(f"/proc/{pid}/task").glob("*/children") for child in task.read_text().split()
        ]

    def feed():
        with pytest.raises(BrokenPipeError), open(pipe, "wb", buffering=0) as out:
            while len(started) < 2:
                out.write(b"a;1\n" * 100_000)
                ours = [
                    pid for pid in children(os.getpid()) if b"brc-coord" in Path(f"/proc/{pid}/cmdline").read_bytes()
                ]
                started[:] = ours + children(ours[0])
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            out.writelines(b"a;1\n" * 1000 for _ in range(100_000))

    # A shell starts its background jobs with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    feeder = threading.Thread(target=feed)
    feeder.start()
    with pytest.raises(KeyboardInterrupt):
        brc.run(pipe)
    feeder.join()
    assert len(started) >= 2
    assert not any(Path(f"/proc/{pid}").exists() for pid in started)


@pytest.mark.parametrize("command", ["run", "sql", "describe", "merge"])
def test_keywords_mirror_the_flags(command):
    text = subprocess.run(
        [PROGRAMS / "brc-coord", command, "--help"], check=True, capture_output=True, text=True
    ).stdout
    flags = {flag.replace("-", "_") for flag in re.findall(r"^ {2}(?:-\w,| {3}) --([\w-]+)", text, re.MULTILINE)}
    typed = getattr(_flags, f"{command.title()}Flags").__optional_keys__
    assert typed == flags - {"output", "format", "log_format", "help", "version", "stats", "follow", "every"}


def test_the_readme_shows_what_happens(monkeypatch):
    monkeypatch.chdir(ROOT)
    for page in ["README.md", "docs/python.md"]:
        blocks = re.findall(r"```pycon\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
        examples = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, page, page, 0)
        failed, attempted = doctest.DocTestRunner().run(examples)
        assert (failed, attempted > 0) == (0, True)


def test_a_statement_looks_up_a_frame_and_returns_lists():
    teams = pyarrow.table({"route": ["/cart", "/login"], "team": ["007", ""]})
    statement = """SELECT team, list(DISTINCT route) AS routes, count(*) AS n
        FROM requests JOIN teams USING (route) GROUP BY team ORDER BY routes[1]"""
    want = {"team": ["007", ""], "routes": [["/cart"], ["/login"]], "n": [9, 9]}
    for frame in [teams, polars.from_arrow(teams)]:
        assert brc.sql(statement, REQUESTS, tables={"teams": frame}).to_pydict() == want
