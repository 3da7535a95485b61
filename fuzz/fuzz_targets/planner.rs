//! Any statement is refused with a message, or gives a plan that survives the wire and can be run.

#![no_main]

use std::sync::Arc;

use brc_common::Note;
use brc_common::plan::{Function, Output, Plan, Sampled, Source, Stage};
use brc_common::question::{Found, Question, Survey, Wanted};
use brc_common::scalar::{Datum, Scalar, Type};
use brc_proto::v1;
use brc_sql::{Catalog, Opened, Statement, Table};
use prost::Message;

/// Random bytes would seldom spell these.
const FORMS: &str = "a|b|t.c|d.e[1]|1|0|2.5|1e30|NULL|true|'x'|''|'5'|'%a_'|'day'|'%Y'|'$.a'|'10.0.0.0/8'|'(a)'|\
    DATE '2024-02-29'|TIMESTAMP '2024-01-01 10:00:00'|INTERVAL 2 DAY|INTERVAL '3 months'|count(*)|\
    (@ + @)|(@ - @)|(@ * @)|(@ / @)|(@ // @)|(@ % @)|(-@)|(@ = @)|(@ < @)|(@ AND @)|(@ OR @)|(NOT @)|\
    (@ IS NULL)|(@ IN (@, @))|(@ BETWEEN @ AND @)|(@ LIKE @)|(@ ILIKE @)|(@ ->> @)|coalesce(@, @)|nullif(@, @)|\
    CASE WHEN @ THEN @ ELSE @ END|CASE @ WHEN @ THEN @ END|@::INT|@::TEXT|@::DATE|@::BOOL|@::TIMESTAMPTZ|\
    TRY_CAST(@ AS DECIMAL(5, 2))|TRY_CAST(@ AS TIMESTAMP)|TRY_CAST(@ AS BOOL)|INTERVAL (@) HOUR|time_bucket(@, @)|\
    extract(year FROM @)|sum(@)|avg(@)|min(@)|max(@, @)[2]|median(@)|mode(@)|corr(@, @)|first(@)|arg_max(@, @)|\
    count(DISTINCT @)|quantile_cont(@, @)|stddev(@)|sum(@) FILTER (WHERE @)|#(@)|#(@, @)|#(@, @, @)|\
    u.a|u.b|line_number|now()|[@, @]|(@)[@]|(@).k|unnest(@)|list(@ ORDER BY @)|string_agg(DISTINCT @, ',')|sum(DISTINCT @)|\
    first(@ ORDER BY @ DESC)|any_value(@)|count(DISTINCT (@, @))|quantile_disc(@, [0.1, 0.9])|list_contains(@, @)|\
    (@ AT TIME ZONE 'UTC')|try_strptime(@, '%Y')|grouping(@)|(SELECT @ FROM u)|(@ IN (SELECT @ FROM u))|\
    EXISTS (FROM u WHERE u.a = @ AND @)|EXISTS (FROM u WHERE u.a = t.a AND u.b = t.b)|rank() OVER (ORDER BY @)|\
    lag(@, 1, @) OVER (PARTITION BY @)|sum(@) OVER (ORDER BY @ ROWS 2 PRECEDING)|max(@) OVER ()|list(@) OVER (ORDER BY @)";
const STATEMENTS: [&str; 14] = [
    "SELECT @, @ FROM t WHERE @ ORDER BY @ LIMIT 3",
    "SELECT DISTINCT ON (@) *, @ FROM t QUALIFY @ ORDER BY @",
    "SELECT @ FROM (SELECT @ AS a, @ AS b FROM t LIMIT 9) t",
    "SELECT @, @ FROM (SELECT a, @ AS b FROM t GROUP BY 1) t GROUP BY ALL",
    "SELECT @, @ FROM t JOIN u ON @ = u.a WHERE @",
    "SELECT @, count(*) FROM t LEFT JOIN (SELECT @ AS a, b FROM u) u ON t.a = u.a AND @ GROUP BY 1",
    "SELECT @ FROM (SELECT a, @ AS b FROM t UNION SELECT @, b FROM u) t",
    "SELECT a, @ FROM t GROUP BY ROLLUP (a, @) HAVING @",
    "SELECT @, @ FROM t, unnest(@) u(a)",
    "WITH u AS (SELECT @ AS a, b FROM t) SELECT * FROM t RIGHT JOIN u USING (a) ORDER BY @",
    "SELECT @, count(*) FROM t GROUP BY ALL",
    "SELECT @ AS a, @ FROM t WHERE @ GROUP BY 1 HAVING @ ORDER BY @ DESC LIMIT 3",
    "SELECT DISTINCT @, @",
    "SELECT count(*) WHERE @",
];
const TYPES: [Type; 6] =
    [Type::List, Type::Number, Type::Text, Type::Date, Type::Timestamp, Type::Any];

/// Each `@` becomes a form, and each `#` a function.
fn fill(form: &str, choices: &mut impl Iterator<Item = u8>, out: &mut String) {
    for letter in form.chars() {
        let mut pick = |count: usize| usize::from(choices.next().unwrap_or(0)) % count;
        match letter {
            '@' => {
                let form = FORMS.split('|').nth(pick(FORMS.split('|').count())).unwrap();
                fill(form, choices, out)
            }
            '#' => out.push_str(Scalar::all().nth(pick(Scalar::all().count())).unwrap().name()),
            _ => out.push(letter),
        }
    }
}

/// Has files whose samples follow from a number, and checks each stage that it is given.
struct Files<'a> {
    text: &'a str,
    types: usize,
}

impl Files<'_> {
    fn check(&self, Stage { plan, source, lookups }: Stage) {
        let sent = v1::Plan::from(&plan).encode_to_vec();
        let received = Plan::try_from(v1::Plan::decode(&sent[..]).unwrap()).expect(self.text);
        assert_eq!(received, plan, "{}", self.text);
        brc_engine::harness::run_on_a_few_rows(Arc::new(received));
        let earlier = if let Source::Results(stages) = source { stages } else { Vec::new() };
        earlier
            .into_iter()
            .chain(lookups.into_iter().map(|own| own.stage))
            .for_each(|stage| self.check(stage));
    }
}

impl Catalog for Files<'_> {
    fn question(&self) -> Question {
        Question { functions: vec![Function::Rows], ..Question::default() }
    }

    fn now(&mut self) -> brc_sql::Result<i64> {
        Ok(1 << 50)
    }

    fn survey(&mut self, table: &Table) -> brc_sql::Result<Survey> {
        let is_first = table.name.as_deref() == Some("t");
        let names =
            if is_first { ["a", "b", "c"].map(Into::into).into() } else { vec!["u".into()] };
        Ok(Survey {
            names,
            is_open: self.types.is_multiple_of(3),
            bytes: 5 + (self.types as u64 + u64::from(is_first)) % 2,
        })
    }

    fn open(&mut self, _: &Table, wanted: Vec<Wanted>) -> brc_sql::Result<Opened> {
        let (question, types) = (Question { wanted, ..self.question() }, self.types);
        let sampled = |column: usize| Sampled {
            is_plain: types.is_multiple_of(2),
            is_json: types.is_multiple_of(3),
            ..Sampled::plain(TYPES[(types + column * (types / TYPES.len())) % TYPES.len()])
        };
        let sampled = (0..question.wanted.len()).map(sampled).collect();
        let found = Found { selection: question.select_as_asked(), sampled, header: Vec::new() };
        Ok(Opened { number: 0, question, found })
    }

    fn rows_of(&mut self, stage: Stage) -> brc_sql::Result<Vec<Vec<Datum<'static>>>> {
        let value = |output: &Output| {
            if output.of == Type::Text { Datum::of_text(&b"7"[..]) } else { Datum::integer(7) }
        };
        let row = stage.plan.outputs.iter().map(value).collect();
        self.check(stage);
        Ok(vec![row; self.types % 5 / 2])
    }

    fn note(&mut self, _: Note) {}
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [kind, types, rest @ ..] = input else { return };
    let mut text = String::new();
    match STATEMENTS.get(usize::from(*kind) % (STATEMENTS.len() + 1)) {
        Some(form) => fill(form, &mut rest.iter().copied().take(300), &mut text),
        None => text = format!("SELECT {}", String::from_utf8_lossy(rest)),
    }
    let mut files = Files { text: &text, types: usize::from(*types) };
    match Statement::parse(&text).and_then(|statement| statement.plan(&mut files, *kind > 240)) {
        Ok(stage) => files.check(stage),
        Err(message) => assert!(!message.contains("do not fit together"), "{text}"),
    }
});
