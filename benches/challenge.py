"""Races brc against an entry of the One Billion Row Challenge, each as a whole command."""

from dataclasses import dataclass
from pathlib import Path

import answers
import measure
import page_cache
from contest import Result, Setup
from measure import Program

# An entry may exit before its children have unmapped the file.
PAUSE_SECONDS = 0.5


@dataclass(frozen=True)
class Challenge:
    name: str
    input: str
    pages: page_cache.Pages
    rounds: int


CHALLENGE = [
    Challenge("keys-413", "keys-413.txt", "huge", 15),
    Challenge("keys-413-small", "keys-413.txt", "small", 11),
    Challenge("keys-10k", "keys-10k.txt", "huge", 15),
    Challenge("keys-10k-small", "keys-10k.txt", "small", 11),
]


def race(job: Challenge, setup: Setup, folder: Path, result: Result) -> None:
    file, threads = setup.shop.path(job.input), str(setup.threads)
    result.size = file.stat().st_size
    arguments = ["run", "-j", threads, str(file)]
    page_cache.load(file, job.pages)
    ours = measure.command("brc", [setup.coord, *arguments], folder / "brc")
    ours.time()
    want = answers.read(ours.output)

    def check(program: Program) -> None:
        answers.compare(want, answers.read(program.output))

    peer = measure.command(setup.peer.name, [setup.peer, file, threads], folder / "peer") if setup.peer else None
    if peer:
        peer.time()
        result.check(peer, check)
    baseline = None
    if setup.baseline:
        baseline = measure.command("baseline", [setup.baseline, *arguments], folder / "baseline")
        baseline = baseline if result.admits(baseline, check) else None
    peak = measure.peak_anonymous_bytes([setup.coord, *arguments])

    before = f"{page_cache.huge_share(file):.0%}"
    ours.time()  # The first run after a wait is slow, whoever makes it.
    programs = [program for program in (ours, peer, baseline) if program]
    measure.take_turns(programs, setup.rounds or job.rounds, turn_around=True, pause=PAUSE_SECONDS)
    after = f"{page_cache.huge_share(file):.0%}"
    result.record(ours, peer)
    result.baseline_ratio = baseline.over(ours) if baseline else None
    share = before if before == after else f"{before}, then {after}"
    result.notes.append(f"{share} on huge pages; brc holds {peak / 1e6:.0f} MB")
