#!/usr/bin/env python3
"""Runs too long for `cargo test`: random kills, pauses and cuts, a thousand jobs on one worker, and 64 workers.

Needs OpenSSH.
"""

import json
import random
import signal
import subprocess
import threading
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from relay import SshHost
from rig import Rig, Worker, fresh, parser

RANGES = 600
RSS_SLACK_KIB = 8 << 10


@dataclass
class Job:
    question: list[object]
    path: str
    spills: bool = False


STATEMENT = "SELECT status // 100, median(ms), count(DISTINCT user), arg_max(user, ms) WHERE user LIKE '%7%' GROUP BY 1"
JOBS = [
    Job(["run"], "in.txt"),
    Job(["run", "-g", "http.route", "-f", "ms", "-a", "sum,p99,first,last"], "in.jsonl"),
    Job(["sql", f"{STATEMENT} ORDER BY 1"], "in.jsonl"),
    Job(["run", "-g", "1", "-f", "2", "-a", "sum,median"], "many.txt", spills=True),
    Job(["sql", "SELECT line_number, user, ms WHERE status = 503"], "in.jsonl"),
    Job(
        ["sql", "SELECT team, count(*), sum(ms) FROM t JOIN 'users.csv' USING (user) GROUP BY 1 ORDER BY 1"], "in.jsonl"
    ),
]


def write_inputs(rig: Rig, rng: random.Random) -> None:
    rig.generate("100k", 50)
    rig.coord("generate", "--rows", "600k", "--keys", 400_000, "-o", "many.txt")
    with (rig.folder / "in.jsonl").open("w") as log:
        for _ in range(50_000):
            user, route, ms = f"u{rng.randrange(5000)}", f"/{rng.randrange(50)}", rng.randrange(10**6) / 100
            row = {"user": user, "http": {"route": route}, "status": rng.choice([200, 404, 503]), "ms": ms}
            print(json.dumps(row), file=log)
    (rig.folder / "users.csv").write_text("user,team\n" + "".join(f"u{own},{own % 7}\n" for own in range(4000)))


def chaos(rig: Rig, runs: int, seed: int) -> None:
    """Every run has one to three faults, and must give the answer of one scalar thread."""
    rng = random.Random(seed)
    write_inputs(rig, rng)
    answers = [rig.coord(*job.question, "--local", 1, "-j", 1, "--kernel", "scalar", job.path) for job in JOBS]
    workers, seen = [rig.worker() for _ in range(3)], Counter[str]()
    for number in range(runs):
        job, want = JOBS[number % len(JOBS)], answers[number % len(JOBS)]
        flags: list[object] = ["--range-size", (rig.folder / job.path).stat().st_size // RANGES]
        flags += ["--keepalive-timeout", 0.4, "--stall-timeout", 0.6]
        flags += ["--memory-limit", "32MiB", "--temp-dir", "."] if job.spills else []
        run = rig.run(workers, *flags, question=job.question, path=job.path)
        pauses = []
        for _ in range(rng.randint(1, 3)):
            for _ in range(rng.randint(1, RANGES // 8)):
                run.until("result received")
            index, fault = rng.randrange(len(workers)), rng.choice([signal.SIGKILL, signal.SIGTERM, signal.SIGSTOP])
            victim = workers[index]
            victim.process.send_signal(fault)
            if fault == signal.SIGSTOP:
                pauses.append(threading.Timer(rng.uniform(0, 0.8), victim.process.send_signal, [signal.SIGCONT]))
                pauses[-1].start()
            else:
                victim.process.communicate()
                workers[index] = rig.worker(listen=victim.address)
            seen[fault.name] += 1
        assert run.finish() == want, f"run {number} of seed {seed} gave a wrong answer"
        assert rig.stats()["spilled_bytes"] > 0 or not job.spills, f"run {number} did not spill"
        for pause in pauses:
            pause.join()
        seen.update(retries=rig.stats()["retries"], losses=run.said.count("lost worker"))
        seen.update(rejoins=run.said.count("has joined"))
    assert seen["retries"] and seen["losses"], "no fault reached a run"
    print(f"ok: {runs} exact runs with {dict(seen)}")


def cuts(rig: Rig, runs: int, seed: int) -> None:
    """Two hosts are reached over ssh, and each run loses a connection. Every other round, each has its own files."""
    rng, hosts, losses = random.Random(seed), [SshHost(rig, name) for name in "ab"], 0
    write_inputs(rig, rng)
    for host in hosts:
        for name in {job.path for job in JOBS}:
            (host.folder / name).write_bytes((rig.folder / name).read_bytes())
    for number in range(runs):
        job = JOBS[number % len(JOBS)]
        each_host = number // len(JOBS) % 2 == 1 and "JOIN" not in str(job.question)
        want = rig.coord(*job.question, *([f"{host.name}/{job.path}" for host in hosts] if each_host else [job.path]))
        flags: list[object] = ["--range-size", (rig.folder / job.path).stat().st_size // RANGES]
        run = rig.run(hosts, *flags, *["--each-host"] * each_host, question=job.question, path=job.path)
        victim = rng.choice(hosts)
        for _ in range(rng.randint(1, RANGES // 16)):
            run.until("result received", f"{victim.address}")
        victim.relay.cut()
        assert run.finish() == want, f"run {number} of seed {seed} gave a wrong answer"
        losses += run.said.count("lost worker")
    assert losses, "no cut reached a run"
    print(f"ok: {runs} exact runs over ssh, with {losses} lost connections")


def following(rig: Rig, steps: int, seed: int) -> None:
    """A log is written and rotated, and workers are killed as it is read. No answer may count a row twice."""
    rng, workers, rows, log = random.Random(seed), [rig.worker() for _ in range(2)], 0, rig.folder / "app.log"
    (rig.folder / "hosts.txt").write_text("".join(f"{worker.address}\n" for worker in workers))
    log.write_text("n=0 v=1\n")
    question = ["sql", "SELECT count(*) - 1, max(n), sum(n) FROM 'app.log'", "--format", "jsonl"]
    flags = ["--follow", "--every", 0.01, "--workers", "hosts.txt", "--range-size", "1k"]
    run = rig.spawn([rig.binaries / "brc-coord", *question, *flags], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert run.stdout and run.stdout.readline()
    for step in range(steps):
        with log.open("a") as writer:
            if rng.random() < 0.2:
                log.rename(rig.folder / f"app.log.{steps - step}")
                log.touch()
            added = range(rows + 1, rows + rng.randint(2, 20_000))
            writer.writelines(f"n={number} v=1\n" for number in added)
        rows, index = added[-1], rng.randrange(len(workers))
        threading.Event().wait(rng.uniform(0, 0.05))
        workers[index].kill()
        workers[index] = rig.worker(listen=workers[index].address)
        for line in filter(str.strip, run.stdout):
            count, last, total = json.loads(line).values()
            assert (last, total) == (count, count * (count + 1) // 2), f"step {step} of seed {seed}: {line}"
            if count == rows:
                break
        else:
            raise AssertionError(run.communicate()[1])
    run.terminate()
    losses = run.communicate()[1].count("lost worker")
    assert losses, "no kill reached a scan"
    print(f"ok: {rows} rows followed exactly, with {losses} lost workers")


def footprint(rig: Rig, worker: Worker) -> tuple[int, int]:
    """Resident KiB and descriptors, once the worker is idle."""
    while "jobs 0" not in rig.coord("status", "--workers", "hosts.txt"):
        pass
    process = Path(f"/proc/{worker.process.pid}")
    resident = int((process / "status").read_text().split("VmRSS:")[1].split()[0])
    return resident, len(list((process / "fd").iterdir()))


def leaks(rig: Rig, jobs: int) -> None:
    """One job in ten is killed halfway, and one in ten fails."""
    want, worker, samples = rig.generate("50k", 5000), rig.worker(), []
    (rig.folder / "bad.txt").write_text("a;1.0\n" * 1000 + "a;bad\n")
    for job in range(1, jobs + 1):
        if job % 10 == 3:
            run = rig.run([worker], "--range-size", 500)
            run.until("result received")
            run.process.kill()
            run.finish(code=-signal.SIGKILL)
        elif job % 10 == 7:
            rig.run([worker], path="bad.txt").finish(code=1)
        else:
            assert rig.run([worker], "--io", ["mmap", "read"][job % 2]).finish() == want
        if job % max(1, jobs // 10) == 0:
            samples.append(footprint(rig, worker))
    # The lowest of a few, as the allocator returns memory late and the last connection may still be open.
    for column, slack in zip(zip(*samples, strict=True), (RSS_SLACK_KIB, 1), strict=True):
        assert min(column[-3:]) <= min(column[:3]) + slack, samples
    print(f"ok: (resident KiB, descriptors) over {jobs} jobs: {samples}")


def crowd(rig: Rig, count: int) -> None:
    want, workers = rig.generate("4M", 413), [rig.worker() for _ in range(count)]
    assert rig.run(workers, "--range-size", "64k").finish() == want
    ranges = [worker["ranges"] for worker in rig.stats()["workers"]]
    assert len(ranges) == count and min(ranges) > 0, ranges
    print(f"ok: {count} workers merged {min(ranges)} to {max(ranges)} ranges each")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--runs", type=int, default=200, help="runs with random faults; 0 for none")
    arguments.add_argument("--seed", type=int, default=1, help="chooses the faults")
    arguments.add_argument("--jobs", type=int, default=1000, help="jobs on one worker; 0 for none")
    arguments.add_argument("--workers", type=int, default=64, help="workers in one job; 0 for none")
    args = arguments.parse_args()
    if args.runs:
        for faults, runs in ((chaos, args.runs), (cuts, args.runs // 4), (following, args.runs // 2)):
            with fresh(args.binaries) as rig:
                faults(rig, runs, args.seed)
    for check, count in ((leaks, args.jobs), (crowd, args.workers)):
        if count:
            with fresh(args.binaries) as rig:
                check(rig, count)


if __name__ == "__main__":
    main()
