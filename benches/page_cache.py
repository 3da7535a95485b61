"""Puts a file in the page cache on pages of a given size, and checks what the kernel did. Linux only."""

import mmap
import os
from pathlib import Path
from typing import Literal

HUGE_PAGE = 2 << 20
Pages = Literal["huge", "large", "small"]


def load(file: Path, pages: Pages) -> None:
    """Large pages are the folios that reading ahead leaves, where the kernel and the file system have them."""
    with file.open("rb", buffering=0) as opened:
        os.fsync(opened)  # Dirty pages cannot be evicted.
        os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        if pages == "huge":
            with _map(opened.fileno()) as mapping:
                _touch(mapping, mmap.PAGESIZE)
        else:
            if pages == "small":
                os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_RANDOM)
            buffer = bytearray(256 << 10 if pages == "small" else 1 << 20)
            while opened.readinto(buffer):
                pass


def huge_share(file: Path) -> float:
    """The advice succeeds even where it has no effect, so ask smaps what was mapped."""
    with file.open("rb") as opened, _map(opened.fileno()) as mapping:
        _touch(mapping, HUGE_PAGE)
        in_file = False
        for line in Path("/proc/self/smaps").read_bytes().splitlines():
            label, value, *_ = *line.split(), b""
            if not label.endswith(b":"):
                in_file = line.endswith(os.fsencode(file.resolve()))
            elif in_file and label == b"FilePmdMapped:":
                return int(value) * 1024 / len(mapping)
    return 0.0


def _map(descriptor: int) -> mmap.mmap:
    mapping = mmap.mmap(descriptor, 0, prot=mmap.PROT_READ)
    mapping.madvise(mmap.MADV_HUGEPAGE)
    return mapping


def _touch(mapping: mmap.mmap, step: int) -> bytes:
    return mapping[::step]
