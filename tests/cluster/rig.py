"""Starts workers and runs for the cluster scripts."""

import argparse
import contextlib
import json
import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

HANG_SECONDS = 90


class Addressed(Protocol):
    """What a line of a hosts file stands for."""

    address: str


@dataclass
class Worker:
    process: subprocess.Popen[str]
    address: str

    def kill(self) -> None:
        self.process.kill()
        self.process.communicate()


class Run:
    """A coordinator whose debug log is read on demand, which holds it within a few hundred ranges of the reader."""

    def __init__(self, process: subprocess.Popen[str], output: Path) -> None:
        assert process.stderr
        self.process, self.log, self.output, self.said = process, process.stderr, output, ""
        self.watchdog = threading.Timer(HANG_SECONDS, process.kill)
        self.watchdog.daemon = True
        self.watchdog.start()

    def lines(self) -> Iterator[str]:
        while line := self.log.readline():
            if "DEBUG" not in line:
                self.said += line
            yield line

    def until(self, *needles: str) -> None:
        found = any(all(needle in line for needle in needles) for line in self.lines())
        assert found, f"no line had {needles}:\n{self.said}"

    def finish(self, code: int = 0) -> str:
        for _ in self.lines():
            pass
        self.process.communicate()
        self.watchdog.cancel()
        assert self.process.returncode == code, f"exit {self.process.returncode} (-9 is a hang):\n{self.said}"
        return self.output.read_text()


class Rig:
    """A scratch folder, and processes that end with it."""

    def __init__(self, binaries: Path, folder: Path) -> None:
        self.binaries, self.folder = binaries, folder
        self.environment = {"PATH": os.environ["PATH"]}
        self.processes: list[subprocess.Popen[str]] = []

    def spawn(self, command: Sequence[object], **options: Any) -> subprocess.Popen[str]:
        self.processes.append(subprocess.Popen([str(word) for word in command], cwd=self.folder, text=True, **options))
        return self.processes[-1]

    def coord(self, *args: object) -> str:
        command = [str(word) for word in (self.binaries / "brc-coord", "--quiet", *args)]
        return subprocess.check_output(command, cwd=self.folder, env=self.environment, text=True, timeout=HANG_SECONDS)

    def stats(self) -> Any:
        return json.loads((self.folder / "stats.json").read_text())

    def generate(self, rows: str, keys: int) -> str:
        """Writes in.txt, and returns its answer from one scalar thread."""
        self.coord("generate", "--rows", rows, "--keys", keys, "-o", "in.txt")
        return self.coord("run", "--local", 1, "-j", 1, "--kernel", "scalar", "in.txt")

    def worker(
        self,
        *args: object,
        listen: str = "127.0.0.1:0",
        root: Path = Path(),
        under: Sequence[object] = (),
        threads: int = 1,
    ) -> Worker:
        command = [*under, self.binaries / "brc-worker", "--listen", listen, "--root", root, "-j", threads, *args]
        process = self.spawn(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        assert process.stdout
        line = process.stdout.readline()
        assert line.startswith("listening on "), "a worker did not start"
        return Worker(process, line.split()[-1])

    def run(
        self,
        workers: Sequence[Addressed],
        *args: object,
        question: Sequence[object] = ("run",),
        path: object = "in.txt",
        log: str = "debug",
    ) -> Run:
        (self.folder / "hosts.txt").write_text("".join(f"{worker.address}\n" for worker in workers))
        command = [self.binaries / "brc-coord", *question, "--workers", "hosts.txt", "--stats-json", "stats.json"]
        with (self.folder / "out.txt").open("w") as output:
            environment = {**self.environment, "RUST_LOG": f"brc_coordinator={log}"}
            process = self.spawn([*command, *args, path], stdout=output, stderr=subprocess.PIPE, env=environment)
        return Run(process, self.folder / "out.txt")


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("binaries", type=Path, help="the folder with brc-coord and brc-worker")
    return arguments


@contextlib.contextmanager
def fresh(binaries: Path) -> Iterator[Rig]:
    with tempfile.TemporaryDirectory() as folder:
        rig = Rig(binaries.resolve(), Path(folder))
        try:
            yield rig
        finally:
            for process in rig.processes:
                process.kill()
                process.wait()
