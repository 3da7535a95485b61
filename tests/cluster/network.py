#!/usr/bin/env python3
"""Partitions and slows the links to three workers, each in a network namespace that this script makes.

Needs util-linux, iproute2 and user namespaces. The host's network is not touched.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable

from rig import Rig, Run, Worker, fresh, parser

INSIDE = "BRC_TEST_INSIDE_NAMESPACE"


def beside(worker: Worker, command: str) -> str:
    """Runs a command in the worker's namespace."""
    return subprocess.check_output(["nsenter", "-n", "-t", str(worker.process.pid), *command.split()], text=True)


def start_worker(rig: Rig, number: int) -> Worker:
    worker = rig.worker("--tls-dir", "certs", listen="0.0.0.0:7171", under=["unshare", "--net"])
    for command in (
        f"ip link add link{number} up type veth peer name eth0 netns {worker.process.pid}",
        f"ip address add 10.0.{number}.1/24 dev link{number}",
    ):
        subprocess.check_call(command.split())
    beside(worker, f"ip address add 10.0.{number}.2/24 dev eth0")
    beside(worker, "ip link set eth0 up")
    return Worker(worker.process, f"10.0.{number}.2:7171")


def start_job(rig: Rig, workers: list[Worker], *args: object) -> Run:
    run = rig.run(workers, "--tls-dir", "certs", "--range-size", "4k", *args)
    for worker in workers:
        run.until("result received", worker.address)
    return run


def set_links(workers: list[Worker], state: str) -> None:
    for worker in workers:
        beside(worker, f"ip link set eth0 {state}")


def one_worker_is_cut_off(rig: Rig, workers: list[Worker], want: str) -> None:
    run = start_job(rig, workers)
    set_links(workers[:1], "down")
    assert run.finish() == want
    assert any(f"{workers[0].address}{sign}" in run.said for sign in (" fell silent", ": ")), run.said
    assert rig.stats()["retries"] > 0


def a_partition_heals(rig: Rig, workers: list[Worker], want: str) -> None:
    run = start_job(rig, workers, "--keepalive-timeout", 1, "--wait", 60)
    set_links(workers, "down")
    for _ in workers:
        run.until("lost worker")
    set_links(workers, "up")
    run.until("has joined")
    assert run.finish() == want


def a_partition_lasts(rig: Rig, workers: list[Worker], _want: str) -> None:
    run = start_job(rig, workers, "--keepalive-timeout", 1, "--wait", 2)
    set_links(workers, "down")
    assert run.finish(code=4) == ""
    assert all(f"lost worker {worker.address}" in run.said for worker in workers), run.said


def one_link_is_slow(rig: Rig, workers: list[Worker], want: str) -> None:
    run = start_job(rig, workers)
    beside(workers[0], "tc qdisc add dev eth0 root tbf rate 256kbit burst 4k latency 500ms")
    assert run.finish() == want
    assert json.loads(beside(workers[0], "tc -s -j qdisc show dev eth0"))[0]["overlimits"] > 0
    ranges = {worker["address"]: worker["ranges"] for worker in rig.stats()["workers"]}
    assert min(ranges, key=lambda address: ranges[address]) == workers[0].address, ranges


def main() -> None:
    binaries = parser(__doc__).parse_args().binaries
    if INSIDE not in os.environ:
        command = ["unshare", "--user", "--map-root-user", "--net", sys.executable, *sys.argv]
        os.execvpe(command[0], command, {**os.environ, INSIDE: "1"})
    checks: list[Callable[[Rig, list[Worker], str], None]]
    checks = [one_worker_is_cut_off, a_partition_heals, a_partition_lasts, one_link_is_slow]
    for index, check in enumerate(checks):
        with fresh(binaries) as rig:
            numbers = range(3 * index, 3 * index + 3)
            rig.coord("certs", "--out", "certs", *(f"10.0.{number}.2" for number in numbers))
            check(rig, [start_worker(rig, number) for number in numbers], rig.generate("400k", 413))
        print("ok:", check.__name__.replace("_", " "), flush=True)


if __name__ == "__main__":
    main()
