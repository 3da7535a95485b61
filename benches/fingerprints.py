"""Compares answers in CSV, in any order of rows, by sums that DuckDB takes of them."""

from pathlib import Path

import duckdb

from answers import FLOAT_ERROR, Disagreement

Fingerprint = tuple[float, ...]


def take(db: duckdb.DuckDBPyConnection, file: Path, keys: int, columns: str = "*") -> Fingerprint:
    """The number of rows, and each statistic summed with a weight that its row's keys decide."""
    try:
        table = db.read_csv(str(file), header=True, all_varchar=True, sep=",", quotechar='"', escapechar='"')
        table = table.project(columns)
        cells = [f"#{number + 1}" for number in range(len(table.columns))]
        weight = "1 + hash(0" + "".join(f", {_key(cell)}" for cell in cells[:keys]) + ") % 1000"
        numbers = [f"nullif(nullif({cell}::VARCHAR, '\\N')::DOUBLE, 'NaN')" for cell in cells[keys:]]
        weighted = table.project(", ".join([f"{weight} AS w", *(f"{x} AS x{n}" for n, x in enumerate(numbers))]))
        sums = ["count(*)", "coalesce(sum(w), 0)", *(f"coalesce(sum(w * x{n}), 0)" for n in range(len(numbers)))]
        return tuple(weighted.aggregate(", ".join(sums)).fetchall()[0])
    except duckdb.Error as error:
        raise Disagreement(str(error).partition("\n")[0]) from error


def compare(got: Fingerprint, want: Fingerprint) -> None:
    if len(got) != len(want) or not all(abs(a - b) <= FLOAT_ERROR * abs(b) for a, b in zip(got, want, strict=True)):
        raise Disagreement(f"{got} against DuckDB's {want}")


def _key(cell: str) -> str:
    """One spelling for the numbers and times that each engine prints in its own way."""
    time = rf"regexp_replace({cell}, 'T(\d\d)$', 'T\1:00:00')"
    return (
        rf"CASE WHEN regexp_matches({cell}, '^\d{{4}}-\d\d-\d\d') THEN ({time})::TIMESTAMPTZ::VARCHAR "
        rf"ELSE coalesce(regexp_replace(trim({cell}), '^(-?\d+)\.0+$', '\1'), '') END"
    )
