//! Any statement is refused with a message, or gives a plan that survives the wire and can be run.

#![no_main]

use std::sync::Arc;

use brc_common::plan::{Plan, Sampled};
use brc_common::question::{Found, Question};
use brc_common::scalar::{Scalar, Type};

use brc_proto::v1;
use brc_sql::Statement;
use prost::Message;

/// Random bytes would seldom spell these.
const FORMS: &str = "a|b|t.c|d.e[1]|1|0|2.5|1e30|NULL|true|'x'|''|'5'|'%a_'|'day'|'%Y'|'$.a'|'10.0.0.0/8'|'(a)'|\
    DATE '2024-02-29'|TIMESTAMP '2024-01-01 10:00:00'|INTERVAL 2 DAY|INTERVAL '3 months'|count(*)|\
    (@ + @)|(@ - @)|(@ * @)|(@ / @)|(@ // @)|(@ % @)|(-@)|(@ = @)|(@ < @)|(@ AND @)|(@ OR @)|(NOT @)|\
    (@ IS NULL)|(@ IN (@, @))|(@ BETWEEN @ AND @)|(@ LIKE @)|(@ ILIKE @)|(@ ->> @)|coalesce(@, @)|nullif(@, @)|\
    CASE WHEN @ THEN @ ELSE @ END|CASE @ WHEN @ THEN @ END|@::INT|@::TEXT|@::DATE|@::BOOL|@::TIMESTAMPTZ|\
    TRY_CAST(@ AS DECIMAL(5, 2))|TRY_CAST(@ AS TIMESTAMP)|TRY_CAST(@ AS BOOL)|INTERVAL (@) HOUR|time_bucket(@, @)|\
    extract(year FROM @)|sum(@)|avg(@)|min(@)|max(@, @)[2]|median(@)|mode(@)|corr(@, @)|first(@)|arg_max(@, @)|\
    count(DISTINCT @)|quantile_cont(@, @)|stddev(@)|sum(@) FILTER (WHERE @)|#(@)|#(@, @)|#(@, @, @)";
const STATEMENTS: [&str; 4] = [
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

fn plan(text: &str, types: usize) -> brc_sql::Result<Plan> {
    let select = Statement::parse(text)?.select;
    let question = Question { wanted: select.wanted(None)?, ..Question::default() };
    let sampled = |column: usize| Sampled {
        is_plain: types.is_multiple_of(2),
        is_json: types.is_multiple_of(3),
        ..Sampled::plain(TYPES[(types + column * (types / TYPES.len())) % TYPES.len()])
    };
    let sampled = (0..question.wanted.len()).map(sampled).collect();
    let found = Found { selection: question.select_as_asked(), sampled, header: Vec::new() };
    Ok(select.plan(&question, &found)?.plan)
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [kind, types, rest @ ..] = input else { return };
    let mut text = String::new();
    match STATEMENTS.get(usize::from(*kind) % (STATEMENTS.len() + 1)) {
        Some(form) => fill(form, &mut rest.iter().copied().take(300), &mut text),
        None => text = format!("SELECT {}", String::from_utf8_lossy(rest)),
    }
    match plan(&text, usize::from(*types)) {
        Ok(plan) => {
            let sent = v1::Plan::from(&plan).encode_to_vec();
            let received = Plan::try_from(v1::Plan::decode(&sent[..]).unwrap()).expect(&text);
            assert_eq!(received, plan, "{text}");
            brc_engine::harness::run_on_a_few_rows(Arc::new(received));
        }
        Err(message) => assert!(!message.contains("do not fit together"), "{text}"),
    }
});
