#!/usr/bin/env python3
"""Measures what ssh costs, over links that a relay delays by 30 ms, in a network namespace that this script makes.

Needs OpenSSH, util-linux and iproute2, and writes 3 GB.
"""

import os
import random
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable

from relay import Relay, SshHost
from rig import Rig, fresh, parser

INSIDE = "BRC_TEST_INSIDE_NAMESPACE"
DELAY = 0.03
ROUNDS = 5


def in_turns(*jobs: Callable[[], object]) -> list[float]:
    """The median seconds of each, after a round that warms up."""

    def seconds(job: Callable[[], object]) -> float:
        began = time.monotonic()
        job()
        return time.monotonic() - began

    rounds = [[seconds(job) for job in jobs] for _ in range(ROUNDS + 1)]
    return [statistics.median(own) for own in zip(*rounds[1:], strict=True)]


def log_lines(count: int, rng: random.Random) -> str:
    statuses = rng.choices([200, 404, 503], k=count)
    return "".join(f"level=info status={status} id={rng.getrandbits(128):032x}\n" for status in statuses)


def many_hosts(rig: Rig) -> None:
    hosts, rng = [SshHost(rig, f"web{number}", DELAY) for number in range(20)], random.Random(1)
    (rig.folder / "hosts.txt").write_text("".join(f"{host.address}\n" for host in hosts))

    def ask(rows: int) -> None:
        answer = rig.coord("run", "--workers", "hosts.txt", "--each-host", "-g", "level", "app.log")
        assert answer == f"level,count\ninfo,{rows * len(hosts)}\n", answer

    def log_in() -> None:
        logins = [rig.spawn([*rig.environment["BRC_SSH"].split(), host.name, "true"]) for host in hosts]
        assert not any(login.wait() for login in logins)

    for host in hosts:
        (host.folder / "app.log").write_text(log_lines(1000, rng))
    asking, logging_in = in_turns(lambda: ask(1000), log_in)
    print(f"20 hosts answer in {asking:.2f} s; logging in to all of them takes {logging_in:.2f} s")

    size = sum((host.folder / "app.log").write_text(log_lines(10_000, rng) * 90) for host in hosts)
    for host in hosts:
        host.relay.sizes.clear()
    ask(900_000)
    sent = sum(sum(host.relay.sizes) for host in hosts)
    print(f"{size:,} bytes of logs send {sent:,} in all, with samples and logins: {sent / size:.3%}")


def one_file(rig: Rig) -> None:
    rig.coord("generate", "--rows", "200M", "-o", "in.txt")

    def relay_to(address: str) -> str:
        relay = Relay(lambda: socket.create_connection(("127.0.0.1", int(address.split(":")[1]))), DELAY)
        return f"127.0.0.1:{relay.port}"

    # A worker that ssh starts takes every CPU too.
    workers = [rig.worker(threads=len(os.sched_getaffinity(0))) for _ in range(2)]
    (rig.folder / "tcp.txt").write_text("".join(f"{relay_to(worker.address)}\n" for worker in workers))
    (rig.folder / "ssh.txt").write_text("".join(f"{SshHost(rig, name, DELAY).address}\n" for name in "ab"))
    for question in (["run"], ["run", "-a", "stddev,median"]):
        answers = set[str]()

        def ask(hosts: str, question: list[str] = question, answers: set[str] = answers) -> None:
            answers.add(rig.coord(*question, "--workers", hosts, "in.txt"))

        ssh, tcp = in_turns(lambda: ask("ssh.txt"), lambda: ask("tcp.txt"))
        assert len(answers) == 1
        print(f"{' '.join(question)}: two workers take {ssh:.2f} s over ssh, and {tcp:.2f} s over TCP")


def main() -> None:
    binaries = parser(__doc__).parse_args().binaries
    if INSIDE not in os.environ:
        # sshd must see the user's real number.
        user = [] if os.geteuid() == 0 else ["--user", "--map-current-user", "--keep-caps"]
        os.execvpe("unshare", ["unshare", *user, "--net", sys.executable, *sys.argv], {**os.environ, INSIDE: "1"})
    subprocess.check_call(["ip", "link", "set", "lo", "up"])
    for measure in (many_hosts, one_file):
        with fresh(binaries) as rig:
            measure(rig)


if __name__ == "__main__":
    main()
