"""Runs one command, for its wall time or for its peak memory, or keeps one running that times itself."""

import contextlib
import os
import select
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO

SAMPLE_SECONDS = 0.002


class RunFailed(Exception):
    pass


def wall_seconds(command: Sequence[str], output: Path, timeout: float) -> float:
    with _running(command, output, timeout) as (process, started):
        # Without a timeout `wait` blocks; with one it polls, and would blur short times.
        process.wait()
        return time.perf_counter() - started


def peak_anonymous_bytes(command: Sequence[str], output: Path, timeout: float) -> int:
    """The highest sampled sum over the command's processes. Sampling takes CPU time, so this run is not timed."""
    peak = 0
    with _running(command, output, timeout) as (process, _):
        while process.poll() is None:
            peak = max(peak, _tree_anonymous_bytes(process.pid))
            time.sleep(SAMPLE_SECONDS)
    return peak


@contextlib.contextmanager
def resident(command: Sequence[str], timeout: float) -> Iterator[Callable[[], float]]:
    """Starts a command that does its work once for each line of input, and replies with the seconds that it took."""
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(command, bufsize=0, stdin=pipe, stdout=pipe, stderr=errors, process_group=0) as process,
    ):

        def run_once() -> float:
            assert process.stdin and process.stdout
            with contextlib.suppress(BrokenPipeError):
                process.stdin.write(b"\n")
            if not select.select([process.stdout], [], [], timeout)[0]:
                process.kill()
                raise RunFailed(f"not finished in {timeout:g} s")
            if not (reply := process.stdout.readline()):
                raise _failure(process.wait(), errors)
            return float(reply)

        try:
            yield run_once
        finally:
            process.kill()


@contextlib.contextmanager
def _running(command: Sequence[str], output: Path, timeout: float) -> Iterator[tuple[subprocess.Popen[bytes], float]]:
    with output.open("wb") as out, tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        try:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=out, stderr=errors, process_group=0)
        except OSError as error:
            raise RunFailed(str(error)) from error

        def stop() -> None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

        watchdog = threading.Timer(timeout, stop)
        watchdog.start()
        try:
            yield process, started
        finally:
            watchdog.cancel()
            if process.poll() != 0:
                stop()
        if process.wait() != 0:
            if time.perf_counter() - started >= timeout:
                raise RunFailed(f"not finished in {timeout:g} s")
            raise _failure(process.returncode, errors)


def _failure(code: int, errors: IO[bytes]) -> RunFailed:
    errors.seek(0)
    message = " ".join(errors.read().decode(errors="replace").split())[-200:]
    return RunFailed(f"exit {code} {message}".strip())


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
