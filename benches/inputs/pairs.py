"""Makes the challenge's `name;12.3` rows, and other forms of them."""

import subprocess
from collections.abc import Callable
from typing import BinaryIO

import zstandard

from inputs.archives import pieces, write_gzip
from inputs.workshop import MAKERS, Workshop, maker


def generated(name: str, rows: int, keys: int = 413) -> None:
    def make(out: BinaryIO, shop: Workshop) -> None:
        names = ["--stations", str(shop.samples[name])] if name in shop.samples else ["--keys", str(keys)]
        command = [str(shop.coord), "generate", "--quiet", "--rows", str(shop.scaled(rows)), *names]
        subprocess.run(command, stdout=out, check=True)

    MAKERS[name] = make


def ended(name: str, ending: Callable[[int], bytes]) -> None:
    """Replaces each newline. The ending may change every 4 KiB: for each row would take Python too long."""

    def make(out: BinaryIO, shop: Workshop) -> None:
        out.writelines(
            piece.replace(b"\n", ending(number)) for number, piece in enumerate(pieces(shop.path("pairs.txt"), 4096))
        )

    MAKERS[name] = make


generated("keys-413.txt", 200_000_000)
generated("keys-10k.txt", 100_000_000, 10_000)
generated("pairs.txt", 100_000_000)
generated("pairs-50m.txt", 50_000_000)
generated("pairs-1b.txt", 1_000_000_000)
ended("pairs-crlf.txt", lambda _: b"\r\n")
ended("pairs-2dp.txt", lambda number: b"%d\n" % (number % 10))


@maker("pairs-50m.txt.gz")
def pairs_gz(out: BinaryIO, shop: Workshop) -> None:
    write_gzip(out, shop.path("pairs-50m.txt"))


@maker("pairs-50m.txt.zst")
def pairs_zst(out: BinaryIO, shop: Workshop) -> None:
    with shop.path("pairs-50m.txt").open("rb") as text:
        zstandard.ZstdCompressor(write_checksum=True).copy_stream(text, out)
