"""Packs the plain table in four ways."""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import zstandard

from inputs.workshop import Workshop, maker


def pieces(file: Path, size: int) -> Iterator[bytes]:
    with file.open("rb") as text:
        yield from iter(lambda: text.read(size), b"")


def write_gzip(out: BinaryIO, text: Path) -> None:
    packer = zlib.compressobj(6, wbits=31)
    out.writelines(map(packer.compress, pieces(text, 1 << 22)))
    out.write(packer.flush())


@maker("one-member.csv.gz")
def one_member_csv_gz(out: BinaryIO, shop: Workshop) -> None:
    write_gzip(out, shop.path("plain.csv"))


@maker("blocks.csv.gz")
def blocks_csv_gz(out: BinaryIO, shop: Workshop) -> None:
    """BGZF, as bgzip writes it."""
    for piece in [*pieces(shop.path("plain.csv"), 65_280), b""]:
        body = zlib.compress(piece, 6, wbits=-15)
        out.write(
            b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0"
            + struct.pack("<H", len(body) + 25)
            + body
            + struct.pack("<II", zlib.crc32(piece), len(piece))
        )


@maker("one-frame.csv.zst")
def one_frame_csv_zst(out: BinaryIO, shop: Workshop) -> None:
    with shop.path("plain.csv").open("rb") as text:
        zstandard.ZstdCompressor(write_checksum=True).copy_stream(text, out)


@maker("frames.csv.zst")
def frames_csv_zst(out: BinaryIO, shop: Workshop) -> None:
    out.writelines(map(zstandard.ZstdCompressor(write_checksum=True).compress, pieces(shop.path("plain.csv"), 1 << 23)))
