"""What every kind of race is given, and what it gives back."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from answers import Disagreement
from inputs import Workshop
from measure import Program, RunFailed


@dataclass(frozen=True)
class Setup:
    shop: Workshop
    coord: Path
    baseline: Path | None  # Another build's brc-coord
    peer: Path | None  # An entry of the challenge
    threads: int
    rounds: int | None  # In place of each job's own number


@dataclass
class Result:
    job: str
    size: int = 0
    seconds: float | None = None
    peer: str = ""
    peer_seconds: float | None = None
    ratio: float | None = None
    baseline_ratio: float | None = None
    notes: list[str] = field(default_factory=list)
    failed: bool = False

    def fail(self, note: str) -> None:
        self.failed = True
        self.notes.append(f"**{note}**")

    def check(self, rival: Program, check: Callable[[Program], object]) -> None:
        """A rival whose answer differs fails the run, but is still timed."""
        try:
            check(rival)
        except Disagreement as error:
            self.fail(f"{rival.name} differs: {error}")

    def admits(self, baseline: Program, check: Callable[[Program], object]) -> bool:
        """An older build may not know the question, and is then left out."""
        try:
            baseline.time()
        except RunFailed as error:
            self.notes.append(str(error))
            return False
        self.check(baseline, check)
        return True

    def record(self, ours: Program, peer: Program | None) -> None:
        self.seconds = statistics.median(ours.seconds)
        if peer:
            self.peer, self.peer_seconds, self.ratio = peer.name, statistics.median(peer.seconds), peer.over(ours)
