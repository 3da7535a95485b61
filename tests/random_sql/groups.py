"""Random tables, expressions, and statements that group one table."""

import csv
import json
import random
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

COLUMNS = {
    "id": "BIGINT",
    "k": "VARCHAR",
    "word": "VARCHAR",
    "code": "VARCHAR",
    "doc": "VARCHAR",
    "i": "BIGINT",
    "j": "BIGINT",
    "price": "DECIMAL(12, 2)",
    "rate": "DECIMAL(6, 3)",
    "born": "DATE",
    "seen": "TIMESTAMP",
    "sent": "TIMESTAMPTZ",
}
# Only JSON has lists, and empty texts that are not NULL.
JSON_COLUMNS = {**COLUMNS, "tags": "VARCHAR[]"}
JSON_FORMS = ["sum(len(tags))", "count_if(contains(tags, 'a'))", "count(tags)", "count_if(word = '')"]
# Each with the instants at which its clocks changed in 2021.
ZONES = {
    "America/New_York": [datetime(2021, 3, 14, 7, tzinfo=UTC), datetime(2021, 11, 7, 6, tzinfo=UTC)],
    "Europe/Berlin": [datetime(2021, 3, 28, 1, tzinfo=UTC), datetime(2021, 10, 31, 1, tzinfo=UTC)],
}
WORDS = ["a/b/c", "Ab", "ab", " pad ", "São Paulo", "Ünï", "x,y", 'say "hi"', "50%", "a_b", "NA", "b1 c22", "long" * 20]
UNITS = ["year", "quarter", "month", "week", "day", "hour", "minute", "second"]

# In a form, a capital in braces stands for a random expression of that kind.
FORMS: dict[str, tuple[list[str], list[str]]] = {
    # Integers.
    "I": (
        ["i", "j", "i", "j", "3", "0", "(-2)", "10"],
        [
            *(f"({{I}} {sign} {{I}})" for sign in ["+", "-", "*", "//", "%"]),
            *["abs({I})", "length({S})", "greatest({I}, {I})", "least({I}, {I}, {I})", "nullif({I}, {I})"],
            *["coalesce({I}, {I})", "CASE WHEN {B} THEN {I} ELSE {I} END", "CASE k WHEN 'a' THEN {I} END"],
            *["CAST({N} AS BIGINT)", "code::BIGINT", "TRY_CAST({S} AS BIGINT)", "({B})::INTEGER"],
            *(f"{part}({{T}})" for part in [*UNITS, "dayofweek", "isodow", "dayofyear"]),
            *(f"extract({part} FROM {{T}})" for part in ["year", "dow", "hour"]),
            *(f"date_diff('{unit}', {{T}}, {{T}})" for unit in ["year", "month", "day", "hour"]),
            *["({D} - {D})", "sign({N})", "strpos({S}, 'b')", "strlen({S})", "if({B}, {I}, {I})", "len({L})"],
        ],
    ),
    # Exact numbers.
    "N": (
        ["price", "rate", "price", "i", "1.5", "0.25"],
        [
            *[
                "({N} + {N})",
                "({N} - {I})",
                "({N} * rate)",
                "(-({N} + price))",
                "abs({N})",
                "round({N})",
                "round({N}, 1)",
            ],
            *["floor({N} * 1.0)", "ceil({N} * 1.0)", "greatest({N}, {N})", "coalesce({N}, {N})", "{I}"],
            *["CASE WHEN {B} THEN {N} WHEN {B} THEN {N} END", "CAST({N} AS DECIMAL(18, 1))"],
        ],
    ),
    # Numbers that are floats in DuckDB. They are never compared or grouped.
    "F": (
        ["price::DOUBLE", "i::DOUBLE"],
        [
            "({N} / nullif({N}, 0))",
            "{N}::DOUBLE",
            "epoch({T})",
            "sqrt(abs({N}))",
            "ln(abs({N}) + 1)",
            "log10(abs({I}) + 1)",
            "exp(rate)",
            "pow({N}, 2)",
        ],
    ),
    # Texts.
    "S": (
        ["k", "word", "word", "code::VARCHAR", "'ab'"],
        [
            *["lower({S})", "upper({S})", "trim({S})", "substr({S}, 2)", "substr({S}, j, 2)", "({S} || {S})"],
            *["replace({S}, 'b', 'xx')", "split_part({S}, '/', 2)", "split_part({S}, ' ', -1)", "coalesce({S}, '?')"],
            *["regexp_extract({S}, '([a-z])([0-9]+)', 2)", "regexp_extract({S}, '[A-Z].')", "nullif({S}, 'a')"],
            *["regexp_replace({S}, '[ab]', '-')", "regexp_replace({S}, '(a)(.)', '\\2\\1', 'g')", "least({S}, {S})"],
            *["strftime({T}, '%Y/%m %H')", "strftime({D}, '%a %j')", "CAST({I} AS VARCHAR)", "({T})::VARCHAR"],
            *["CASE WHEN {B} THEN {S} ELSE 'no' END", "(doc ->> 'name')", "(doc ->> '$.at.n')"],
            *["left({S}, j)", "right({S}, 2)", "lpad({S}, 4, '.')", "concat_ws('-', {S}, {I})", "{L}[j]"],
            *["printf('%s:%03d', {S}, {I})", "format('{{}}/{{}}', {S}, {I})", "json_extract_string(doc, '$.name')"],
            "array_to_string({L}, '+')",
        ],
    ),
    # Lists of texts.
    "L": (["string_split(word, '/')", "['a', k]"], ["string_split({S}, 'b')", "regexp_extract_all({S}, '[a-z]+')"]),
    # Dates.
    "D": (
        ["born::DATE", "DATE '2024-02-29'"],
        [
            "CAST({T} AS DATE)",
            "({D} + 7)",
            "time_bucket(INTERVAL 1 WEEK, {D})",
            "greatest({D}, {D})",
            "last_day({D})",
            "date({T})",
        ],
    ),
    # Timestamps.
    "T": (
        ["seen", "seen", "TIMESTAMP '2024-03-01 12:30:00'"],
        [
            *(f"date_trunc('{unit}', {{T}})" for unit in UNITS),
            *(f"time_bucket(INTERVAL '{length}', {{T}})" for length in ["15 minutes", "6 hours", "5 days", "2 months"]),
            *["({T} + INTERVAL 1 MONTH)", "({T} - INTERVAL 90 MINUTE)", "({D} + INTERVAL 1 YEAR)", "{D}::TIMESTAMP"],
            *["make_timestamp(i * 1000000007)", "strptime(strftime({T}, '%d.%m.%Y %H:%M'), '%d.%m.%Y %H:%M')"],
            *["coalesce({T}, {T})", "try_strptime(if(j > 0, strftime({T}, '%Y%m%d'), k), '%Y%m%d')"],
        ],
    ),
    # Instants in a zone. They are shown only through the next kind, as DuckDB prints them with an offset.
    "Z": (
        ["sent"],
        [
            # In an hour that the clocks repeat, DuckDB may cut a time down to an hour that starts after it.
            *(f"date_trunc('{unit}', {{Z}})" for unit in UNITS if unit != "hour"),
            *(f"({{Z}} {sign} INTERVAL {length})" for sign in "+-" for length in ["90 MINUTE", "24 HOUR"]),
            *["(sent + INTERVAL 3 DAY)", "(sent - INTERVAL 1 MONTH)", "time_bucket(INTERVAL '15 minutes', {Z})"],
        ],
    ),
    "W": (
        ["epoch({Z})::BIGINT", "strftime({Z}, '%Y-%m-%d %H:%M')"],
        [
            "hour({Z})",
            "({Z})::DATE",
            "dayofweek({Z})",
            "date_diff('minute', sent, {Z})",
            "({Z} > sent)",
            "(sent AT TIME ZONE 'Asia/Tokyo')",
        ],
    ),
    # Tests.
    "B": (
        ["(i > j)", "(k = 'a')", "(price < 20.5)", "(word IS NULL)", "(born >= '2024-01-15')", "(seen > born)"],
        [
            *(f"({{{kind}}} {sign} {{{kind}}})" for kind in "INSDT" for sign in ["=", "<>", "<", ">="]),
            *["({B} AND {B})", "({B} OR {B})", "(NOT {B})"] * 4,
            *["({N} IS NOT NULL)", "({I} IN (1, 2, 3))", "({I} NOT IN (0, NULL))", "({S} IN ('a', 'ab', '007'))"],
            *["({N} BETWEEN {N} AND 50)", "({S} LIKE '%b%')", "({S} NOT LIKE 'a_')", "({S} ILIKE 's%O')"],
            *["contains({S}, 'a')", "starts_with({S}, {S})", "ends_with({S}, 'b')", "regexp_matches({S}, '^a|2$')"],
            *["({S} ~ '[aA].*')", "({I} IS DISTINCT FROM {I})", "json_valid({S})", "list_contains({L}, 'a')"],
        ],
    ),
}
# Exact ones, which can be compared and sorted by.
COUNTS_AND_SUMS = ["count(*)", "count({S})", "count(DISTINCT {S})", "count(DISTINCT {N})", "sum({N})", "max({N})"]
AGGREGATES = [
    *COUNTS_AND_SUMS,
    *(f"{name}({{{kind}}})" for name in ["min", "max", "first", "last"] for kind in "NST"),
    *(f"{name}({{F}})" for name in ["sum", "avg", "median", "var_samp", "var_pop", "stddev_samp", "stddev_pop"]),
    *["avg({N})", "quantile_cont({F}, 0.9)", "covar_samp({N}, {I})", "covar_pop({N}, {N})", "corr({N}, {I})"],
    *["arg_min({S}, {N})", "arg_max({N}, {T})", "min({D})", "bool_or({B})"],
    *[
        "sum(DISTINCT {I})",
        "avg(DISTINCT {N})",
        "any_value({S})",
        "quantile_disc({N}, 0.3)",
        "list({I} ORDER BY id DESC)",
    ],
    *["string_agg({S}, '|' ORDER BY j, id)", "first({S} ORDER BY price DESC, id)", "quantile_disc({I}, [0.25, 0.5])"],
    *["percentile_cont(0.25) WITHIN GROUP (ORDER BY {F})", "string_agg(DISTINCT k ORDER BY k)", "string_agg({S})"],
]


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.is_json = False
        self.zone = ""

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def __getitem__(self, kind: str) -> str:
        """What `str.format_map` puts in a form."""
        leaves, forms = FORMS[kind]
        return self.fill(leaves if self.chance(0.6) else forms)

    def fill(self, forms: Sequence[str]) -> str:
        return self.random.choice(forms).format_map(self)

    def aggregate(self, forms: Sequence[str]) -> str:
        return self.fill(forms) + (f" FILTER (WHERE {self['B']})" if self.chance(0.2) else "")

    def output(self) -> str:
        if self.is_json and self.chance(0.2):
            return self.fill(JSON_FORMS)
        if self.chance(0.85):
            return self.aggregate(AGGREGATES)
        one, other = (self.aggregate(COUNTS_AND_SUMS) for _ in range(2))
        forms = [f"{one} - {other}", f"{one} / nullif({other}, 0)", f"coalesce({one}, 0) * 2"]
        return self.random.choice([*forms, self.fill(["max({N}, 3)[2]"]), self.fill(["min({S}, 2)[2]"])])

    def key(self) -> str:
        """Of rows: DuckDB takes a constant for a position."""
        while True:
            key = self[self.random.choice("SSSINDTB")]
            if any(
                name in key.replace("::", " ").replace("(", " ").replace(")", " ").replace(",", " ").split()
                for name in COLUMNS
            ):
                return key

    def statement(self) -> tuple[str, list[str]]:
        """With the flags that it needs."""
        if self.chance(0.1):
            text = self.fill(
                ["SELECT {W} AS w, count(DISTINCT epoch({Z})) AS n, max({W}) AS most FROM t GROUP BY 1 ORDER BY 1"]
            )
            return text, ["--tz", self.zone]
        return (self.shadowing() if self.chance(0.1) else self.grouping()), []

    def shadowing(self) -> str:
        """An alias has the name of a column, which is grouped by or not."""
        item = self.random.choice(["i // 10", "-i", "abs(i - 40)"])
        key = self.random.choice(["i", "1", "ALL"])
        having = self.random.choice(["", " HAVING i >= 4", " HAVING i + sum(j) > 9", " HAVING n > 1"])
        order = self.random.choice(["i", "i DESC", *(["i + 0", "-i"] if key == "i" else [])])
        return f"SELECT {item} AS i, count(*) AS n FROM t GROUP BY {key}{having} ORDER BY {order}, 2"

    def grouping(self) -> str:
        keys = list(dict.fromkeys(self.key() for _ in range(self.random.choice([0, 1, 1, 2]))))
        is_distinct = bool(keys) and self.chance(0.1)
        outputs = [] if is_distinct else [self.output() for _ in range(self.random.randint(1, 4))]
        aliases = [f"key{number}" for number in range(len(keys))]
        positions = [str(number + 1) for number in range(len(keys))]
        has_aliases = self.chance(0.5)
        items = [f"{key} AS {alias}" for key, alias in zip(keys, aliases, strict=True)] if has_aliases else keys
        spellings = [keys, positions, aliases if has_aliases else keys]

        text = f"SELECT {'DISTINCT ' * is_distinct}{', '.join(dict.fromkeys([*items, *outputs]))} FROM t"
        if self.chance(0.5):
            text += f" WHERE {self['B']}"
        if keys and not is_distinct:
            text += " GROUP BY " + ", ".join(self.random.choice([*spellings, ["ALL"]]))
        if not is_distinct and self.chance(0.2):
            text += f" HAVING {self.aggregate(COUNTS_AND_SUMS)} > 2"
        if keys:
            leading = [self.aggregate(COUNTS_AND_SUMS)] if not is_distinct and self.chance(0.3) else []
            directions = ["", " DESC", " NULLS FIRST"]
            order = [term + self.random.choice(directions) for term in [*leading, *self.random.choice(spellings)]]
            text += " ORDER BY " + ", ".join(order)
            if self.chance(0.3):
                text += f" LIMIT {self.random.randint(0, 6)} OFFSET {self.random.randint(0, 2)}"
        return text

    def table(self, path: Path) -> None:
        pick, integer = self.random.choice, self.random.randint

        self.is_json, self.zone = self.chance(0.35), pick(list(ZONES))

        def instant() -> str:
            time = pick(ZONES[self.zone]) + timedelta(seconds=integer(-1, 1) * 86_400 + integer(-9000, 9000))
            return time.astimezone(timezone(timedelta(hours=pick([0, -5, 2])))).isoformat()

        def moment() -> datetime:
            return datetime(2023, 12, 20) + timedelta(seconds=integer(0, 9_000_000), milliseconds=pick([0, 0, 250]))

        cells: list[Callable[[], object]] = [
            lambda: pick("aabcd"),
            lambda: pick([*WORDS, ""] if self.is_json else WORDS),
            lambda: pick(["007", "7", "010", "0", "42"]),
            lambda: json.dumps({"name": pick(WORDS), "at": pick([{"n": integer(0, 3)}, None])}),
            lambda: integer(-50, 200),
            lambda: integer(-2, 5),
            lambda: Decimal(integer(-2000, 9000)).scaleb(-2),
            lambda: Decimal(integer(0, 1500)).scaleb(-3),
            lambda: moment().date(),
            lambda: shown(moment()),
            instant,
            lambda: [pick("abc") for _ in range(integer(0, 3))],
        ]
        empty = pick([0, 0.05, 0.3])
        # The first rows show each column's type.
        rows = [
            [row, *(None if row > 5 and self.chance(empty) else cell() for cell in cells)]
            for row in range(pick([12, 70, 900]))
        ]
        rows[0][3] = "007"
        with path.open("w", newline="", encoding="utf-8") as file:
            if self.is_json:
                file.writelines(self.json_line(row) for row in rows)
            else:
                lines = csv.writer(file, lineterminator=pick(["\n", "\r\n"]))
                lines.writerows([list(COLUMNS), *(row[: len(COLUMNS)] for row in rows)])

    def json_line(self, row: list[object]) -> str:
        """A missing value is null, or absent."""
        members = [
            f'"{name}": {value if isinstance(value, Decimal) else json.dumps(value, default=str)}'
            for name, value in zip(JSON_COLUMNS, row, strict=True)
            if value is not None or self.chance(0.5)
        ]
        return "{" + ", ".join(members) + "}\n"


def shown(value: object) -> str:
    """As DuckDB prints it."""
    return str(value).rstrip("0") if isinstance(value, datetime) and value.microsecond else str(value)
