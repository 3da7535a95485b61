"""Runs programs in turns for their wall time, or once for their peak memory."""

import contextlib
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

SAMPLE_SECONDS = 0.002


class RunFailed(Exception):
    pass


@dataclass
class Program:
    name: str
    output: Path
    run: Callable[[], object]
    prepare: Callable[[], object] = lambda: None  # Not timed
    seconds: list[float] = field(default_factory=list)

    def time(self) -> float:
        self.prepare()
        started = time.perf_counter()
        self.run()
        return time.perf_counter() - started

    def over(self, other: "Program") -> float:
        """The median of the ratios within each round."""
        return statistics.median(a / b for a, b in zip(self.seconds, other.seconds, strict=True))


def command(name: str, words: Sequence[str | Path], output: Path) -> Program:
    def run() -> None:
        errors = output.parent / "errors"
        # A pipe would stay open until the last child ends, and so be timed with it.
        with output.open("wb") as out, errors.open("wb") as err:
            try:
                code = subprocess.call(words, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
            except OSError as error:
                raise RunFailed(f"{name} does not start: {error}") from error
        if code:
            message = errors.read_text(errors="replace").strip().partition("\n")[0]
            raise RunFailed(f"{name} exits {code}: {message[:100]}")

    return Program(name, output, run)


def take_turns(programs: Sequence[Program], rounds: int, *, turn_around: bool, pause: float = 0) -> None:
    """`turn_around` reverses every other round, so that drift favours nobody."""
    for number in range(rounds):
        for program in reversed(programs) if turn_around and number % 2 else programs:
            if pause:
                time.sleep(pause)
            program.seconds.append(program.time())


def peak_anonymous_bytes(words: Sequence[str | Path]) -> int:
    """The highest sampled sum over the command's processes. Sampling takes CPU time, so this run is not timed."""
    peak, nothing = 0, subprocess.DEVNULL
    with subprocess.Popen(words, stdin=nothing, stdout=nothing, stderr=nothing) as process:
        while process.poll() is None:
            peak = max(peak, _tree_anonymous_bytes(process.pid))
            time.sleep(SAMPLE_SECONDS)
    return peak


def _tree_anonymous_bytes(pid: int) -> int:
    total = 0
    # A process or thread may end at any moment.
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for line in Path(f"/proc/{pid}/status").read_bytes().splitlines():
            if line.startswith((b"RssAnon:", b"RssShmem:")):
                total += int(line.split()[1]) * 1024
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                total += sum(_tree_anonymous_bytes(int(child)) for child in (thread / "children").read_text().split())
    return total
