"""Makes each input once, and keeps it."""

import os
import sys
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from inputs.words import R

Maker = Callable[[BinaryIO, "Workshop"], None]
MAKERS: dict[str, Maker] = {}


def maker(name: str) -> Callable[[Maker], Maker]:
    return lambda make: MAKERS.setdefault(name, make)


@dataclass(frozen=True)
class Workshop:
    cache: Path
    scale: float
    coord: Path
    samples: Mapping[str, Path]  # For an input's name, a public file to make it from

    def path(self, name: str) -> Path:
        """The path holds the scale and the sample's checksum, so that other options never reuse the file."""
        folder = self.cache if self.scale == 1 else self.cache / f"scale-{self.scale:g}"
        sample = self.samples.get(name)
        target = folder / (f"{zlib.crc32(sample.read_bytes()):08x}-{name}" if sample else name)
        if not target.exists():
            print(f"Making {target}", file=sys.stderr)
            folder.mkdir(parents=True, exist_ok=True)
            draft = target.with_name(f"{target.name}.part")
            with draft.open("wb") as out:
                R.seed(name)
                MAKERS[name](out, self)
                out.flush()
                os.fsync(out.fileno())
            draft.rename(target)
        return target

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def repeat(self, out: BinaryIO, header: str, lines: Iterable[str], size: int = 400_000_000) -> None:
        """Writes one block of lines again and again, up to about `size` bytes."""
        block = "".join(line + "\n" for line in lines).encode()
        out.write((header + "\n").encode() if header else b"")
        out.writelines(block for _ in range(max(1, round(self.scaled(size) / len(block)))))
