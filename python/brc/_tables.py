"""Writes a table of Arrow or a data frame as text that a statement can read."""

import csv
import decimal
import json
import math
import os
import pathlib

import pyarrow


def write(frame: object, stem: pathlib.Path) -> str:
    """JSON keeps an empty text apart from a missing one, but has no names without rows."""
    if isinstance(frame, str | os.PathLike):
        return os.fsdecode(frame)
    table = pyarrow.table(frame)
    path = stem.with_suffix(".jsonl" if table.num_rows else ".csv")
    with path.open("w", encoding="utf-8", newline="") as file:
        if not table.num_rows:
            csv.writer(file).writerow(table.column_names)
        for batch in table.to_batches(max_chunksize=10_000):
            file.writelines(_as_json(row) + "\n" for row in batch.to_pylist())
    return str(path)


def _as_json(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{json.dumps(name)}:{_as_json(own)}" for name, own in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(_as_json, value)) + "]"
    if isinstance(value, decimal.Decimal):
        return f"{value:f}"
    if isinstance(value, float) and math.isnan(value):
        return "null"
    return json.dumps(value, default=str, allow_nan=False)
