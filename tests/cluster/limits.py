#!/usr/bin/env python3
"""Measures what a killed worker costs, how soon work stops, and how much one coordinator can take in."""

import os
import resource
import signal
import statistics
import time
from pathlib import Path

from rig import Rig, Worker, fresh, parser

REPEATS = 21


def pinned_workers(rig: Rig, path: Path) -> list[Worker]:
    cpus = sorted(os.sched_getaffinity(0))[:2]
    return [rig.worker(root=path.parent, under=["taskset", "-c", cpu]) for cpu in cpus]


def timed(rig: Rig, workers: list[Worker], path: Path, kill_after: float | None = None) -> tuple[float, str]:
    started, run = time.monotonic(), rig.run(workers, path=path, log="warn")
    if kill_after:
        time.sleep(kill_after)
        workers[-1].kill()
    answer = run.finish()
    assert not kill_after or "lost worker" in run.said, "the run ended before the kill; is the file cached?"
    return time.monotonic() - started, answer


def cost_of_a_kill(rig: Rig, path: Path) -> None:
    """The ideal is half the time of two workers, and then half the time of one."""
    rounds = []
    for _ in range(REPEATS):
        workers = pinned_workers(rig, path)
        _, want = timed(rig, workers, path)
        (one, _), (both, _) = timed(rig, workers[:1], path), timed(rig, workers, path)
        killed, answer = timed(rig, workers, path, kill_after=both / 2)
        assert answer == want
        rounds.append((both, one, killed, (killed - both / 2) / (one / 2) - 1))
    both, one, killed, excess = (statistics.median(column) for column in zip(*rounds, strict=True))
    print(f"two workers {both:.3f} s; one {one:.3f} s; one of two killed halfway {killed:.3f} s")
    print(f"after the kill: {excess:+.0%} over the work that was left", [f"{last:+.0%}" for *_, last in rounds])


def time_to_stop(rig: Rig, path: Path) -> None:
    """Until the worker's CPU time stands still, in the middle of one long range."""
    worker = rig.worker(root=path.parent)

    def ticks() -> list[str]:
        return Path(f"/proc/{worker.process.pid}/stat").read_text().split()[13:15]

    for ending, code in ((signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)):
        run = rig.run([worker], "--kernel", "scalar", "--range-size", "1TiB", path=path)
        run.until("range sent")
        time.sleep(0.2)
        run.process.send_signal(ending)
        started, before = time.monotonic(), None
        while before != (before := ticks()):
            time.sleep(0.05)
        print(f"remote work stopped within {time.monotonic() - started:.2f} s of {ending.name}")
        run.finish(code)


def intake(rig: Rig, keys: int, ranges: int) -> None:
    """Each range holds every key once. Only the coordinator's CPU time counts."""
    lines = [f"key{key:07};1.5\n" for key in range(keys)]
    (rig.folder / "in.txt").write_text("".join(lines) * ranges)
    workers, seconds = [rig.worker() for _ in range(2)], []
    for _ in range(3):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        rig.run(workers, "--range-size", keys * len(lines[0]), log="warn").finish()
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    rate = ranges / statistics.median(seconds)
    print(f"{keys} keys: {rate:,.0f} ranges and {rate * keys:,.0f} groups for each second of CPU")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("file", type=Path, help="a few GB from `brc-coord generate`, in the page cache")
    args = arguments.parse_args()
    for measure in (cost_of_a_kill, time_to_stop):
        with fresh(args.binaries) as rig:
            measure(rig, args.file.resolve())
    for keys, ranges in ((1, 20_000), (413, 5000), (10_000, 1000), (1_000_000, 20)):
        with fresh(args.binaries) as rig:
            intake(rig, keys, ranges)


if __name__ == "__main__":
    main()
