"""Random statements of several stages: rows, subqueries, windows, joins and lists.

Each has one right order of rows. The column `id` of the table settles ties.
"""

from .groups import COUNTS_AND_SUMS, Writer

# Beside those of expressions: V is a value of any kind, K a key, X an exact aggregate, A any aggregate, C a call with
# its window, E a frame, O a direction, and P a limit or none.
PARTS = {
    "V": ["{I}", "{N}", "{S}", "{D}", "{T}", "{B}"],
    "K": ["k", "word", "j", "(i % 3)", "(i > 50)", "month(born)", "upper(k)"],
    "O": ["", " DESC", " NULLS FIRST", " DESC NULLS FIRST"],
    "P": ["", " LIMIT 7", " LIMIT 40 OFFSET 3"],
    "E": [
        "",
        " ROWS BETWEEN 2 PRECEDING AND CURRENT ROW",
        " ROWS BETWEEN 1 PRECEDING AND 3 FOLLOWING",
        " ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING",
        " ROWS BETWEEN 3 PRECEDING AND 2 PRECEDING",
        " ROWS UNBOUNDED PRECEDING",
    ],
    "C": [
        *(f"{name}() OVER (PARTITION BY {{K}} ORDER BY {{K}}{{O}})" for name in ["rank", "dense_rank", "cume_dist"]),
        "row_number() OVER (PARTITION BY {K} ORDER BY price{O}, id)",
        "ntile(4) OVER (ORDER BY id{O})",
        *(
            f"{name} OVER (PARTITION BY {{K}} ORDER BY id{{O}})"
            for name in ["lag({V})", "lead({V}, 2)", "lag({I}, 1, 0)"]
        ),
        *(
            f"{name} OVER (PARTITION BY {{K}} ORDER BY i{{O}}, id{{E}})"
            for name in [
                *["first_value({V})", "last_value({V})", "sum({N})", "avg({N})", "min({S})", "max({N})", "count({S})"],
                *["median({F})", "stddev_pop({F})", "count(DISTINCT {I})", "string_agg(k, '')", "bool_and({B})"],
            ]
        ),
        "{X} OVER (PARTITION BY {K})",
        "{X} OVER (ORDER BY j{O})",
        "{X} OVER ()",
    ],
}
STATEMENTS = [
    # Rows.
    "SELECT id, {V} AS a, {V} AS b FROM t WHERE {B}{P}",
    "SELECT id, {V} AS a FROM t ORDER BY a{O}, id{P}",
    "SELECT word FROM t WHERE {B} ORDER BY {K}{O}, price{O}, id{P}",
    "SELECT * EXCLUDE (sent) FROM t WHERE {B}{P}",
    "FROM t SELECT DISTINCT ON ({K}) id, {V} AS a ORDER BY price{O}, id",
    "SELECT DISTINCT {K} AS a, {K} AS b FROM t ORDER BY ALL",
    # Subqueries.
    "WITH g AS (SELECT {K} AS a, {X} AS x FROM t GROUP BY 1) SELECT count(a) AS n, sum(x) AS s, median(x::DOUBLE) AS m FROM g",
    "SELECT x, count(*) AS n FROM (SELECT {K} AS a, {K} AS b, {X} AS x FROM t GROUP BY 1, 2) GROUP BY 1 ORDER BY 1",
    "SELECT {K} AS a, {A} AS x FROM (SELECT * FROM t ORDER BY id LIMIT 50) GROUP BY 1 ORDER BY 1",
    "SELECT {K} AS a, {A} AS x FROM (SELECT * FROM t WHERE {B}) GROUP BY 1 ORDER BY 1",
    "SELECT id, (SELECT {X} FROM t) AS x FROM t WHERE price >= (SELECT max({N}) - 30 FROM t WHERE {B}) ORDER BY id",
    *(
        f"SELECT id FROM t WHERE {{{kind}}} {test} (SELECT {{{kind}}} FROM t WHERE {{B}}) ORDER BY id"
        for kind in "ISD"
        for test in ["IN", "NOT IN"]
    ),
    *(
        f"SELECT id FROM t o WHERE {test} (SELECT 1 FROM t WHERE t.i = o.id AND {{B}}) ORDER BY id"
        for test in ["EXISTS", "NOT EXISTS"]
    ),
    *(
        f"SELECT {{{kind}}} AS a FROM t WHERE {{B}} {union} SELECT {{{kind}}} FROM t ORDER BY a{{O}}{{P}}"
        for kind in "NST"
        for union in ["UNION", "UNION ALL"]
    ),
    "SELECT k, j, grouping(k, j) AS level, {X} AS x FROM t GROUP BY ROLLUP (k, j) ORDER BY level, k, j",
    # Windows.
    *["SELECT id, {C} AS a, {C} AS b FROM t WHERE {B} ORDER BY id"] * 6,
    "SELECT id, {V} AS a FROM t QUALIFY row_number() OVER (PARTITION BY {K} ORDER BY rate{O}, id) <= 2 ORDER BY id",
    "SELECT id, sum({N}) OVER w AS a, lag(id) OVER w AS b FROM t WINDOW w AS (PARTITION BY {K} ORDER BY id) ORDER BY id",
    "SELECT {K} AS a, {X} AS x, rank() OVER (ORDER BY {X}{O}) AS r, count(*) / sum(count(*)) OVER () AS s FROM t GROUP BY 1 ORDER BY 1",
    "SELECT k, j, sum({X}) OVER (PARTITION BY k ORDER BY j{E}) AS x FROM t GROUP BY k, j ORDER BY k, j",
    # Joins.
    *(
        form.replace("JOIN", join)
        for join in ["JOIN", "LEFT JOIN"]
        for form in [
            "SELECT id, x FROM t JOIN (SELECT {I} AS a, {A} AS x FROM t GROUP BY 1) g ON a = {I} + j AND {B} ORDER BY id",
            "SELECT {K} AS key, count(x) AS n, {X} AS y FROM t JOIN (SELECT {S} AS a, {X} AS x FROM t WHERE {B} GROUP BY 1) g ON a = coalesce(word, {S}) WHERE {B} GROUP BY 1 ORDER BY 1",
            "SELECT a.id, b.id AS other, b.word FROM t a JOIN t b ON a.i = b.id AND a.price > b.price ORDER BY 1, 2{P}",
            "SELECT k, j, id, x FROM t JOIN (SELECT k, j, {X} AS x FROM t WHERE {B} GROUP BY ALL) g USING (k, j) ORDER BY id",
        ]
    ),
    "SELECT a.k, count(*) AS n, sum(b.price * c.rate) AS s FROM t a, t b, t c WHERE a.i = b.id AND b.j = c.id GROUP BY 1 ORDER BY 1",
    # Lists.
    "SELECT id, unnest({L}) AS a FROM t WHERE {B}",
    "SELECT a, count(*) AS n, {X} AS x FROM t, unnest({L}) AS u(a) GROUP BY 1 ORDER BY 1",
    "SELECT id, {L} AS a, [{I}, {I}] AS b FROM t{P}",
]


class StagesWriter(Writer):
    def __getitem__(self, kind: str) -> str:
        if kind == "X":
            return self.aggregate(COUNTS_AND_SUMS)
        if kind == "A":
            return self.output()
        return self.fill(PARTS[kind]) if kind in PARTS else super().__getitem__(kind)

    def statement(self) -> tuple[str, list[str]]:
        return (self.fill(STATEMENTS), []) if self.chance(0.6) else super().statement()
