"""Runs `brc-coord`, and turns what it prints into a table, warnings or an error."""

import functools
import importlib.metadata
import json
import logging
import os
import subprocess
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from typing import NamedTuple

import pyarrow
import pyarrow.ipc

Path = str | os.PathLike[str]
Paths = Path | Iterable[Path]

_LOG = logging.getLogger("brc")
INTERRUPTED = 130


class Error(Exception):
    """A command failed. `exit_code` is 1 for bad data, 2 for bad usage, 3 for input or output, and 4 for workers."""

    def __init__(self, message: str, exit_code: int) -> None:
        super().__init__(message, exit_code)
        self.message = message
        self.exit_code = exit_code

    def __str__(self) -> str:
        return self.message


class Warning(UserWarning):
    """Rows were left out, a worker was lost, or the answer may not be the one meant."""


class Ending(NamedTuple):
    """What a command has left."""

    code: int
    output: bytes
    messages: bytes


def call(command: str, arguments: Iterable[Paths], flags: Mapping[str, object]) -> pyarrow.Table:
    with ExitStack() as stack:
        workers = flags.get("workers")
        if isinstance(workers, list | tuple):
            hosts = stack.enter_context(tempfile.NamedTemporaryFile("w", prefix="brc-hosts-"))
            print(*workers, sep="\n", file=hosts, flush=True)
            flags = {**flags, "workers": hosts.name}
        return conclude(execute(words_of(command, arguments, flags)), set())


def words_of(command: str, arguments: Iterable[Paths], flags: Mapping[str, object]) -> list[str]:
    words = [command, "--log-format=json", "--format=arrow", *_spell(flags), "--"]
    return words + [word for argument in arguments for word in _each(argument)]


def conclude(ending: Ending, told: set[str]) -> pyarrow.Table:
    """Notes go to the logger `brc`, unless they are among those `told` already."""
    errors = []
    for level, message in map(_read_message, ending.messages.splitlines()):
        if level == "WARN":
            warnings.warn(message, Warning, stacklevel=4)
        elif level == "ERROR":
            errors.append(message)
        elif message not in told:
            told.add(message)
            _LOG.info("%s", message)
    if ending.code == INTERRUPTED:
        raise KeyboardInterrupt
    if ending.code != 0:
        message = "\n".join(errors).removeprefix("error: ") or f"brc-coord ended with status {ending.code}"
        raise Error(message, ending.code)
    return pyarrow.ipc.open_stream(ending.output).read_all() if ending.output else pyarrow.table({})


def _each(value: object) -> list[str]:
    if isinstance(value, str | bytes | os.PathLike):
        return [os.fsdecode(value)]
    return [word for item in value for word in _each(item)] if isinstance(value, Iterable) else [str(value)]


def _spell(flags: Mapping[str, object]) -> Iterator[str]:
    for keyword, value in flags.items():
        flag = "--" + keyword.replace("_", "-")
        if keyword in ("output", "format", "help", "version"):
            raise TypeError(f"{keyword} is no keyword of brc, whose functions return a table")
        if value is True:
            yield flag
        elif value is not None and value is not False:
            yield from (f"{flag}={word}" for word in _each(value))


def execute(words: list[str], folder: str | None = None) -> Ending:
    with (
        tempfile.TemporaryFile() as messages,
        subprocess.Popen([_program(), *words], stdout=subprocess.PIPE, stderr=messages, cwd=folder) as process,
    ):
        try:
            output = process.communicate()[0]
        except BaseException:
            # The coordinator then ends its workers, and removes what it had begun to write.
            process.terminate()
            process.wait()
            raise
        messages.seek(0)
        return Ending(process.returncode, output, messages.read())


def _read_message(line: bytes) -> tuple[str, str]:
    """A mistake in the flags is told in plain text, as they have not yet said otherwise."""
    try:
        fields = json.loads(line)
        return fields["level"], fields["message"]
    except (ValueError, KeyError, TypeError):
        return "ERROR", line.decode(errors="replace")


@functools.cache
def _program() -> str:
    """The one that was installed with this module, which need not be on the PATH."""
    for file in importlib.metadata.files("brc") or []:
        if file.name == "brc-coord":
            return str(file.locate())
    raise FileNotFoundError("brc-coord was not installed with this module; install brc again with pip")
