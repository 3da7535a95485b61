"""Compares answers, each in the challenge's format, or in CSV with a header and one key column."""

import csv
import io
import math
import re
from dataclasses import dataclass
from pathlib import Path

ENTRY = re.compile(r"(.*?)=(-?[\d.]+/-?[\d.]+/-?[\d.]+)(?:,\s+|$)")
FLOAT_ERROR = 1e-9
# A program that sums floats rounds some exact ties the other way. More than this share is another fault.
MAX_TIE_SHARE = 0.02


class Disagreement(Exception):
    pass


@dataclass(frozen=True)
class Answer:
    groups: dict[str, str]  # Each key's statistics, joined by slashes
    one_decimal: bool


def read(file: Path) -> Answer:
    text = file.read_text(encoding="utf-8", errors="replace").strip()
    if one_decimal := text.startswith("{"):
        entries = [(entry[1], entry[2]) for entry in ENTRY.finditer(text[1:-1].rstrip())]
    else:
        rows = csv.reader(io.StringIO(text))
        next(rows, None)
        entries = [(row[0], "/".join(row[1:])) for row in rows if row]
    # brc prints keys trimmed; others do not.
    groups = {key.strip(): statistics for key, statistics in entries}
    if len(groups) != len(entries):
        raise Disagreement("a key is printed twice")
    return Answer(groups, one_decimal)


def compare(ours: Answer, theirs: Answer) -> None:
    """Raises `Disagreement` unless the answers are the same but for rounding."""
    if lone_keys := ours.groups.keys() ^ theirs.groups.keys():
        raise Disagreement(f"{len(lone_keys)} keys are in only one answer, such as {min(lone_keys)[:40]!r}")
    # Against an unrounded number, a rounded one is off by half a step at most, whichever way a tie went.
    tolerance = 0.05 if ours.one_decimal != theirs.one_decimal else 0.0
    ties = 0
    for key, our_text in ours.groups.items():
        their_text = theirs.groups[key]
        if our_text == their_text:
            continue
        gaps = _gaps(our_text, their_text)
        if all(gap <= tolerance + FLOAT_ERROR for gap in gaps):
            continue
        if ours.one_decimal and theirs.one_decimal and [round(gap, 6) for gap in gaps] == [0, 0.1, 0]:
            ties += 1
        else:
            raise Disagreement(f"{key[:40]!r} is {their_text}, not {our_text}")
    if ties > math.ceil(MAX_TIE_SHARE * len(ours.groups)):
        raise Disagreement(f"{ties} means differ in the last digit")


def _gaps(ours: str, theirs: str) -> list[float]:
    try:
        pairs = zip(ours.split("/"), theirs.split("/"), strict=True)
        return [0.0 if our == their else abs(float(our) - float(their)) for our, their in pairs]
    except ValueError:
        return [math.inf]
