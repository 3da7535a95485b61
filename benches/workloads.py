"""The benchmark's inputs, and the question asked of each."""

import subprocess
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from engines import TABLE_QUESTIONS

TWO_COLUMN_NAMES = (
    "keys-413",
    "keys-413-crlf",
    "keys-413-2dp",
    "keys-10k",
    "shared-prefix",
    "keys-5m",
    "keys-5m-csv",
    "start-up",
    "count",
)
NAMES = (*TWO_COLUMN_NAMES, *TABLE_QUESTIONS)


@dataclass(frozen=True)
class Workload:
    name: str
    file: Path
    brc_flags: tuple[str, ...] = ()
    key_columns: int = 1
    brc_command: str = "run"


@dataclass(frozen=True)
class Workshop:
    """Makes each input once. A file's name holds its size and source, so that other options never reuse it."""

    folder: Path
    brc: Path
    scale: float
    stations_413: Path | None
    stations_10k: Path | None
    wide_table: Path | None
    quoted_table: Path | None

    def available(self) -> list[str]:
        tables = {"wide": self.wide_table, "quoted": self.quoted_table}
        return [*TWO_COLUMN_NAMES, *(name for name in TABLE_QUESTIONS if tables[_table_of(name)])]

    def make(self, name: str) -> Workload:
        match name:
            case "keys-413":
                return Workload(name, self._generate(name, 200_000_000, self.stations_413 or 413))
            case "keys-413-crlf":
                return Workload(name, self._end_lines(self.make("keys-413").file, "crlf", lambda _: b"\r\n"))
            case "keys-413-2dp":
                return Workload(name, self._end_lines(self.make("keys-413").file, "2dp", lambda n: b"%d\n" % (n % 10)))
            case "keys-10k":
                return Workload(name, self._generate(name, 100_000_000, self.stations_10k or 10_000))
            case "shared-prefix":
                keys = (f"plant-north/line-{n % 20:02}/s{n:05}/temp" for n in range(10_000))
                return Workload(name, self._generate(name, 30_000_000, self._stations(name, keys)))
            case "keys-5m":
                # An odd multiplier permutes 32-bit numbers, so the keys are distinct.
                count = self._scaled(5_000_000)
                keys = (f"u{(n + 1) * 0x9E3779B1 % 2**32:08x}" for n in range(count))
                return Workload(name, self._generate(name, 30_000_000, self._stations(f"keys-5m-{count}", keys)))
            case "keys-5m-csv":
                flags = ("-g", "1", "-f", "2", "-a", "min,mean,max", "--format", "csv")
                return Workload(name, self.make("keys-5m").file, flags)
            case "start-up":
                return Workload(name, self._generate(name, 1, 1))
            case "count":
                return Workload(name, self.make("keys-413").file, brc_command="count")
            case _ if _table_of(name) == "wide" and self.wide_table:
                return self._table(name, self.wide_table, 400)
            case "quoted" if self.quoted_table:
                return self._table(name, self.quoted_table, 2500)
        raise ValueError(f"the {name} workload needs --{_table_of(name)}-table")

    def _scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def _generate(self, name: str, rows: int, keys: Path | int) -> Path:
        rows = self._scaled(rows)
        source, flag = (_checksum(keys), "--stations") if isinstance(keys, Path) else ("builtin", "--keys")
        file = self.folder / f"{name}-{rows}-{source}.txt"
        if not file.exists():
            subprocess.run([self.brc, "generate", "--rows", str(rows), flag, str(keys), "-o", file], check=True)
        return file

    def _stations(self, name: str, keys: Iterable[str]) -> Path:
        lines = (f"{key};{n * 37 % 401 / 10 - 10:.1f}\n".encode() for n, key in enumerate(keys))
        return _write_once(self.folder / f"{name}.stations", lines)

    def _end_lines(self, source: Path, label: str, ending: Callable[[int], bytes]) -> Path:
        """Replaces each newline. The ending may change every 4 KiB: for each row would take Python too long."""

        def pieces() -> Iterator[bytes]:
            with source.open("rb", buffering=1 << 20) as rows:
                for number, piece in enumerate(iter(lambda: rows.read(4096), b"")):
                    yield piece.replace(b"\n", ending(number))

        return _write_once(source.with_stem(f"{source.stem}-{label}"), pieces())

    def _table(self, name: str, table: Path, copies: int) -> Workload:
        copies = self._scaled(copies)
        header, *rows = table.read_bytes().removesuffix(b"\n").split(b"\n", 1)
        file = self.folder / f"{_table_of(name)}-{copies}-{_checksum(table)}.csv"
        _write_once(file, (part + b"\n" for part in [header, *rows * copies]))
        question = TABLE_QUESTIONS[name]
        return Workload(name, file, question.brc_flags(), len(question.groups))


def _table_of(workload: str) -> str:
    return workload.partition("-")[0]


def _checksum(file: Path) -> str:
    return f"{zlib.crc32(file.read_bytes()):08x}"


def _write_once(file: Path, pieces: Iterable[bytes]) -> Path:
    """An interrupted run leaves no short file under the final name."""
    if not file.exists():
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            draft = Path(folder, file.name)
            with draft.open("wb", buffering=1 << 20) as out:
                out.writelines(pieces)
            draft.rename(file)
    return file
