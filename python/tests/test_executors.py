import concurrent.futures
import os
import signal
import threading
import time

import pytest
from distributed import Client, LocalCluster

import brc

QUESTION = {"group": ["k", "filename"], "fields": "v", "agg": ["sum", "median", "share", "first"]}


@pytest.fixture
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text("k,v\n" + "".join(f"key{n * 7919 % 30_011},{n % 1000}\n" for n in range(90_000)))
    return "in.csv"


class Twice(concurrent.futures.ThreadPoolExecutor):
    def submit(self, task, /, *arguments):
        super().submit(task, *arguments)
        return super().submit(task, *arguments)


def test_tasks_that_run_twice_give_the_plain_result(rows, tmp_path):
    statement = "SELECT n, count(*) FROM (SELECT k, count(*) AS n FROM t GROUP BY 1) GROUP BY 1"
    top = {**QUESTION, "sort": "v_sum", "desc": True, "limit": 7}
    with Twice(2) as executor:
        assert brc.run(rows, executor=executor, scratch="scratch", tasks=3, **top) == brc.run(rows, **top)
        assert brc.sql(statement, rows, executor=executor, scratch="scratch") == brc.sql(statement, rows)
    assert list((tmp_path / "scratch").iterdir()) == []


def test_the_earliest_bad_row_is_raised_and_nothing_is_left(rows, tmp_path):
    with open(rows, "a") as file:
        file.write("a,oops\n")
    with concurrent.futures.ThreadPoolExecutor(2) as executor:
        with pytest.raises(brc.Error, match="in.csv:90002:"):
            brc.run(rows, executor=executor, scratch="scratch", **QUESTION)
        with pytest.raises(TypeError, match="state"):
            brc.run(rows, executor=executor, state="s")
    assert list((tmp_path / "scratch").iterdir()) == []


def run_and_kill(rows, scratch, executor, victim):
    """Kills a process once the first shard is saved, and returns the result."""
    killed = threading.Event()

    def kill():
        deadline = time.monotonic() + 60
        while not list(scratch.glob("*/*.state")) and time.monotonic() < deadline:
            time.sleep(0.005)
        os.kill(victim, signal.SIGKILL)
        killed.set()

    threading.Thread(target=kill, daemon=True).start()
    table = brc.run(rows, executor=executor, scratch=scratch, tasks=8, **QUESTION)
    assert killed.is_set()
    return table


def test_dask_loses_a_worker_half_way(rows, tmp_path):
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster) as client,
    ):
        victim = min(client.run(os.getpid).values())
        assert run_and_kill(rows, tmp_path / "scratch", client, victim) == brc.run(rows, **QUESTION)


def test_ray_loses_a_worker_half_way(rows, tmp_path, monkeypatch):
    ray = pytest.importorskip("ray")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    ray.init(address="local", num_cpus=2, include_dashboard=False, _node_ip_address="127.0.0.1")
    try:
        victim = ray.get(ray.remote(lambda: os.getpid()).remote())
        assert run_and_kill(rows, tmp_path / "scratch", "ray", victim) == brc.run(rows, **QUESTION)
    finally:
        ray.shutdown()
