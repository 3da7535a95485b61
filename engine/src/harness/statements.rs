//! The plans of statements, and random ones like those: nested expressions, and every statistic.

use brc_common::plan::{Call, Comparison, Expr, Function, Literal, Operator, Plan, Sampled};
use brc_common::question::{Found, Question, Selection};
use brc_common::scalar::{Storage, Type};
use brc_common::text::spelling::Spelling;
use brc_common::time::TimeFormat;
use brc_common::{Column, Layout, NumberFormat};
use brc_sql::Statement;
use rand::RngExt;
use rand::rngs::SmallRng;

/// The first two hold numbers, the next times, and the others text.
pub const COLUMNS: usize = 5;

/// The plan of a statement, and the layout of a table with these columns.
pub fn bound(text: &str, columns: &[(&str, Type)], zone: Option<&str>) -> (Plan, Layout) {
    let (select, zone) = (
        Statement::parse(text).expect(text).grouping().expect(text).1,
        zone.map(|name| name.parse().unwrap()),
    );
    let wanted = select.wanted(zone.as_ref()).expect(text);
    let place = |name: &String| Column {
        index: columns.iter().position(|column| column.0 == name).expect(name),
        name: name.clone(),
    };
    let places: Vec<_> = wanted.iter().map(|own| place(&own.name)).collect();
    let found = Found {
        sampled: places.iter().map(|own| Sampled::plain(columns[own.index].1)).collect(),
        selection: Selection { wanted: places.clone(), ..Selection::default() },
        header: Vec::new(),
    };
    let mut question = Question { wanted, zone, ..Question::default() };
    question.spelling.is_exact = true;
    let plan = select.plan(&question, &found).expect(text).plan;
    (plan, Layout { columns: columns.len(), places, ..Layout::default() })
}

struct Maker<'a> {
    random: &'a mut SmallRng,
    time_format: TimeFormat,
}

/// Takes its spelling and its zone from `like`.
pub fn plan(random: &mut SmallRng, like: &Plan, time_format: TimeFormat) -> Plan {
    let mut maker = Maker { random, time_format };
    let mut plan = Plan {
        columns: vec!["c".into(); COLUMNS],
        spelling: Spelling { is_exact: true, ..Spelling::default() },
        zone: like.zone.clone(),
        filter: maker.random.random_ratio(1, 2).then(|| maker.test(2)),
        keys: (0..maker.pick(&[0, 1, 1, 2])).map(|_| maker.any(2)).collect(),
        ..Plan::default()
    };
    for _ in 0..3 {
        use Function::*;
        let function = maker.pick(&[
            Sum,
            Min,
            Count,
            PopulationVariance,
            Median,
            First,
            Last,
            ArgMin,
            ArgMax,
            Least(1),
            Greatest(3),
            Distinct,
            Mode,
            RoughDistinct,
        ]);
        plan.arguments.push(match function {
            Distinct | Mode | RoughDistinct => maker.text(2),
            _ if function.gives_argument() => maker.any(2),
            _ => maker.number(3),
        });
        let mut call = Call::of(function, plan.arguments.len() - 1);
        if matches!(function, ArgMin | ArgMax | Last) {
            call.second = Some(plan.arguments.len());
            plan.arguments.push(maker.any(1));
        }
        plan.calls.push(call);
    }
    plan
}

impl Maker<'_> {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.random_range(0..items.len())]
    }

    fn any(&mut self, depth: u32) -> Expr {
        if self.random.random() { self.number(depth) } else { self.text(depth) }
    }

    fn constant(&mut self) -> Expr {
        let number = NumberFormat::plain(
            self.pick(&["0", "1", "-2.5", "100", "1e17", "1e-20", "NA"]).as_bytes(),
        );
        Expr::Constant(number.map_or(Literal::Null(Storage::Number), Literal::Number))
    }

    fn time(&self) -> Expr {
        Expr::Time(2, self.time_format.clone())
    }

    fn number(&mut self, depth: u32) -> Expr {
        let inner = depth.saturating_sub(1);
        match self.random.random_range(0..if depth == 0 { 4 } else { 14 }) {
            0..=2 => Expr::Number(self.pick(&[0, 1])),
            3 => self.constant(),
            4..=7 => Expr::apply(
                self.pick(&["+", "-", "*", "*", "/", "%", "greatest"]),
                [self.number(inner), self.number(inner)],
            ),
            8 => Expr::Op(
                Operator::Case,
                vec![self.test(inner), self.number(inner), self.number(inner)],
            ),
            9 => self.test(inner),
            10 => self.time(),
            11 => Expr::apply(self.pick(&["hour", "epoch", "microsecond"]), [self.time()]),
            12 => Expr::Op(Operator::Attempt, vec![Expr::Number(self.pick(&[0, 3]))]),
            _ => Expr::Op(Operator::Attempt, vec![Expr::apply("(number)", [self.text(inner)])]),
        }
    }

    fn text(&mut self, depth: u32) -> Expr {
        let inner = depth.saturating_sub(1);
        match self.random.random_range(0..if depth == 0 { 3 } else { 9 }) {
            0 | 1 => Expr::Filled(self.pick(&[3, 4])),
            2 => Expr::text(self.pick(&["", "xa", "é", "\0"])),
            3 => Expr::apply("upper", [self.text(inner)]),
            4 => Expr::apply(self.pick(&["||", "concat"]), [self.text(inner), self.text(inner)]),
            5 => Expr::apply("substr", [self.text(inner), Expr::integer(self.pick(&[-1, 3]))]),
            6 => Expr::apply("(number as text)", [self.number(inner)]),
            7 => Expr::apply("(timestamp as text)", [self.time()]),
            _ => {
                Expr::Op(Operator::Case, vec![self.test(inner), self.text(inner), self.text(inner)])
            }
        }
    }

    fn test(&mut self, depth: u32) -> Expr {
        let comparison = self.pick(&[
            Comparison::Equal,
            Comparison::NotEqual,
            Comparison::Less,
            Comparison::GreaterOrEqual,
        ]);
        let inner = depth.saturating_sub(1);
        match self.random.random_range(0..if depth == 0 { 4 } else { 8 }) {
            0 => self.number(inner).compare(comparison, self.constant()),
            1 => self.number(inner).compare(comparison, self.number(inner)),
            2 => self.text(inner).compare(comparison, self.text(inner)),
            3 => Expr::Op(Operator::IsNull, vec![self.any(inner)]),
            4 => Expr::Op(Operator::Not, vec![self.test(inner)]),
            5 => Expr::apply("(ilike)", [self.text(inner), Expr::text("%x_")]),
            _ => Expr::Op(
                self.pick(&[Operator::And, Operator::Or]),
                vec![self.test(inner), self.test(inner), self.test(inner)],
            ),
        }
    }
}
