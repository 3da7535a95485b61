//! Comparisons, logic, and the choices among values.

use brc_common::plan::{Comparison, Expr, Literal, Look, Operator, Sampled};

use brc_common::scalar::{Storage, Type};

use super::types::spells;
use super::{Binder, Openness, Purpose, Typed, has_calls, measure};
use crate::Result;

/// A longer list of constants is searched, and not tried one by one.
const SHORT_LIST: usize = 6;

/// An expression with more nodes than this is never duplicated, or nested uses would double its size at each level.
const MOST_REPEATED: usize = 64;

fn is_large(expr: &Expr) -> bool {
    measure(expr).0 > MOST_REPEATED
}

pub fn comparison(name: &str) -> Option<Comparison> {
    Some(match name {
        "=" => Comparison::Equal,
        "!=" => Comparison::NotEqual,
        "<" => Comparison::Less,
        "<=" => Comparison::LessOrEqual,
        ">" => Comparison::Greater,
        ">=" => Comparison::GreaterOrEqual,
        _ => return None,
    })
}

impl Binder<'_> {
    /// Gives all values one type. If one is a rounded quotient from an earlier stage, numbers made of aggregates are
    /// rounded in the same way, so that they can be compared with it.
    fn exprs(&mut self, all: Vec<Typed>, purpose: Purpose) -> Result<Vec<Expr>> {
        let has_rounded = all.iter().any(|typed| typed.is_rounded);
        let all = self.unify(all, purpose)?.into_iter().map(|typed| match typed.of {
            Type::Number if has_rounded && has_calls(&typed.expr) => {
                Expr::apply("/", [typed.expr, Expr::integer(1)])
            }
            _ => typed.expr,
        });
        Ok(all.collect())
    }

    /// A constant goes to the right, where the kernels want it.
    fn relate(&self, left: &Expr, comparison: Comparison, right: &Expr) -> Result<Expr> {
        let (left, right) = (self.dividing_last(left.clone())?, self.dividing_last(right.clone())?);
        match left.constant().is_some() {
            true => self.op(Operator::Compare(comparison.mirrored()), [right, left]),
            false => self.op(Operator::Compare(comparison), [left, right]),
        }
    }

    pub(super) fn compare(&mut self, comparison: Comparison, sides: Vec<Typed>) -> Result<Expr> {
        let sides = match comparison.is_ordering() {
            true => {
                self.order_keys(&sides)?.map_or_else(|| self.exprs(sides, Purpose::Ordering), Ok)?
            }
            false => self.comparable(sides)?,
        };
        self.relate(&sides[0], comparison, &sides[1])
    }

    /// Expressions that are equal just where the values are.
    pub(super) fn comparable(&mut self, sides: Vec<Typed>) -> Result<Vec<Expr>> {
        self.check_currencies(&sides)?;
        if let Some(texts) = self.values_beside_words(&sides)? {
            return Ok(texts);
        }
        // `coalesce(age, '')` is text, but `'22'` is meant to find `22.0` in it.
        let as_unknown = |side: &Typed| {
            if side.quantities.is_some_and(|column| self.sample_of(column) != Some(Type::Text)) {
                side.clone().of_unknown_type()
            } else {
                side.clone()
            }
        };
        if !self.have_unknown_type(&sides.iter().map(as_unknown).collect::<Vec<_>>()) {
            return self.exprs(sides, Purpose::Other);
        }
        let texts = self.exprs(sides, Purpose::Other)?;
        texts.into_iter().map(|text| self.apply("(equality key)", [text])).collect()
    }

    fn samples_of(&self, sides: &[Typed]) -> Option<[(usize, &Sampled); 2]> {
        let [Openness::Column(left), Openness::Column(right)] =
            sides.iter().map(|own| own.openness).collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some([(left, self.sampled(left)?), (right, self.sampled(right)?)])
    }

    fn check_currencies(&self, sides: &[Typed]) -> Result<()> {
        match self.samples_of(sides) {
            Some([(left, ours), (right, theirs)]) if ours.has_other_unit(theirs) => Err(format!(
                "{} and {} have different currencies or units; ::DOUBLE compares only their numbers",
                self.shown(left),
                self.shown(right)
            )),
            _ => Ok(()),
        }
    }

    /// Makes a column of numbers or times comparable with one of text, such as `7`, `8` with `7.0`, `008`, `unknown`.
    /// Each cell becomes its value as that is printed, or stays as it is written if it has no value.
    fn values_beside_words(&mut self, sides: &[Typed]) -> Result<Option<Vec<Expr>>> {
        let Some([(left, ours), (right, theirs)]) = self.samples_of(sides) else { return Ok(None) };
        let (of, columns) = match (ours.of, theirs.of) {
            _ if ours.may_say_yes_or_no() || theirs.may_say_yes_or_no() => return Ok(None),
            _ if ours.oddities.quoted_numbers && ours.of == Type::Number => return Ok(None),
            _ if theirs.oddities.quoted_numbers && theirs.of == Type::Number => return Ok(None),
            (of, Type::Text) | (Type::Text, of) if of == Type::Number => (of, [left, right]),
            (of, Type::Text) | (Type::Text, of) if of.is_time() => (Type::Timestamp, [left, right]),
            _ => return Ok(None),
        };
        let mut texts = Vec::new();
        for column in columns {
            let read = match of {
                Type::Number => Expr::Number(column),
                _ => self.read(column, of)?.expr,
            };
            let value = self.op(Operator::Attempt, [read])?;
            let (printed, written) = (self.as_text(value.clone(), of)?, self.text_of(column));
            texts.push(self.op(Operator::Case, [value.is_present(), printed, written])?);
        }
        Ok(Some(texts))
    }

    /// Whether the values may all turn out to be numbers, times or booleans, though nothing shows that yet. That holds
    /// if some are cells that the sample lacks, and the rest are `NULL` or quoted constants, of which one spells such a
    /// value.
    pub(super) fn have_unknown_type(&self, all: &[Typed]) -> bool {
        let is_unknown = |own: &&Typed| match own.openness {
            Openness::Column(column) => self.sample_of(column) == Some(Type::Any),
            Openness::Settled | Openness::Quoted | Openness::Extracted => own.is_of_unknown_type(),
        };
        let is_null = |own: &&Typed| own.of == Type::Any && own.expr.constant().is_some();
        let (unknown, others): (Vec<_>, Vec<_>) =
            all.iter().filter(|own| !is_null(own)).partition(is_unknown);
        let spells_value = |own: &&Typed| {
            let types = [Type::Number, Type::Timestamp, Type::Truth];
            own.expr.constant().is_some_and(|text| types.iter().any(|&of| spells(text.text(), of)))
        };
        !unknown.is_empty()
            && others.iter().all(|own| own.openness == Openness::Quoted)
            && (others.is_empty() || others.iter().any(spells_value))
    }

    /// Gives one type to the branches of a `CASE` or `coalesce`. If their type is unknown, so is the result's.
    fn alternatives(&mut self, values: Vec<Typed>) -> Result<Vec<Typed>> {
        let is_unknown = self.have_unknown_type(&values);
        let values = self.unify(values, Purpose::Other)?;
        Ok(if is_unknown {
            values.into_iter().map(Typed::of_unknown_type).collect()
        } else {
            values
        })
    }

    /// The order key of each value, or `None` unless all of them have one.
    fn order_keys(&mut self, all: &[Typed]) -> Result<Option<Vec<Expr>>> {
        all.iter().map(|own| Ok(self.with_order_key(own)?.map(|[_, key]| key))).collect()
    }

    pub(super) fn between(&mut self, parts: Vec<Typed>) -> Result<Expr> {
        let parts = self.exprs(parts, Purpose::Ordering)?;
        if is_large(&parts[0]) {
            return self.apply("(between)", parts);
        }
        let low = self.relate(&parts[0], Comparison::GreaterOrEqual, &parts[1])?;
        self.op(Operator::And, [low, self.relate(&parts[0], Comparison::LessOrEqual, &parts[2])?])
    }

    pub(super) fn among(&mut self, mut parts: Vec<Typed>) -> Result<Expr> {
        // Each item is compared as `=` would compare it, so in `IN ('NA', '2.5')` the word does not turn `'2.5'` into
        // text.
        self.respell_constants(&mut parts);
        if let Openness::Column(column) = parts[0].openness
            && let Some(of) = self.sample_of(column).filter(|&of| of != Type::Any)
        {
            let is_word = |item: &Typed| {
                item.openness == Openness::Quoted
                    && item.expr.constant().is_some_and(|own| !spells(own.text(), of))
            };
            let (words, others): (Vec<_>, Vec<_>) = parts[1..].iter().cloned().partition(is_word);
            if !words.is_empty() && !others.is_empty() {
                let [words, others] = [words, others].map(|items| [&parts[..1], &items].concat());
                let tests = [self.among(words)?, self.among(others)?];
                return self.op(Operator::Or, tests);
            }
        }
        let mut list = self.comparable(parts)?;
        let value = list.remove(0);
        let has_value = |item: &Expr| item.constant().is_some_and(|constant| !constant.is_null());
        let (mut tests, is_long) = (Vec::new(), list.len() > SHORT_LIST);
        let (searched, others): (Vec<Expr>, Vec<Expr>) =
            list.into_iter().partition(|item| is_long && has_value(item));
        if !searched.is_empty() {
            tests.push(self.apply("(in)", [vec![value.clone()], searched].concat())?);
        }
        for item in &others {
            self.count_work(&value)?;
            tests.push(self.relate(&value, Comparison::Equal, item)?);
        }
        self.op(Operator::Or, tests)
    }

    pub(super) fn is_null(&mut self, value: Typed) -> Result<Expr> {
        let value = self.settle(value, Purpose::Presence)?;
        self.op(Operator::IsNull, [value.expr])
    }

    /// Whether both are missing, or equal.
    pub(super) fn are_alike(&mut self, sides: Vec<Typed>) -> Result<Expr> {
        let sides = self.comparable(sides)?;
        let are_null: Vec<Expr> = sides
            .iter()
            .map(|side| self.op(Operator::IsNull, [side.clone()]))
            .collect::<Result<_>>()?;
        let are_equal = self.relate(&sides[0], Comparison::Equal, &sides[1])?;
        self.op(Operator::Case, [are_equal, Expr::integer(1), self.op(Operator::And, are_null)?])
    }

    /// Tests and values in turn, and the last value.
    pub(super) fn case(&mut self, parts: Vec<Typed>) -> Result<Typed> {
        let (count, mut tests, mut values) = (parts.len(), Vec::new(), Vec::new());
        for (index, part) in parts.into_iter().enumerate() {
            match index % 2 == 0 && index + 1 < count {
                true => tests.push(self.coerce(part, Type::Truth)?.expr),
                false => values.push(part),
            }
        }
        let values = self.alternatives(values)?;
        self.choose(tests, values)
    }

    pub(super) fn coalesce(&mut self, values: Vec<Typed>) -> Result<Typed> {
        let values = self.alternatives(values)?;
        if values[..values.len() - 1]
            .iter()
            .any(|value| is_large(&value.expr) && value.days.is_none())
        {
            let expr = self.apply(
                "(first known)",
                values.iter().map(|value| value.expr.clone()).collect::<Vec<_>>(),
            )?;
            return Ok(Typed { expr, ..values[0].clone() });
        }
        let is_present = |value: &Typed| {
            self.op(Operator::Not, [self.op(Operator::IsNull, [value.expr.clone()])?])
        };
        let tests = values[..values.len() - 1].iter().map(is_present).collect::<Result<_>>()?;
        self.choose(tests, values)
    }

    pub(super) fn null_if(&mut self, sides: Vec<Typed>) -> Result<Typed> {
        let own_type = self.type_without(&sides[0], &sides[1]);
        let compared = self.unify(sides.clone(), Purpose::Other)?;
        let is_unknown =
            self.have_unknown_type(&sides[..1]) && compared[0].expr.storage() == Storage::Text;
        let compared = match is_unknown {
            true => compared.into_iter().map(Typed::of_unknown_type).collect(),
            false => compared,
        };
        if is_large(&compared[0].expr) {
            let expr = self.apply("(null if)", [0, 1].map(|side| compared[side].expr.clone()))?;
            return Ok(Typed { expr, ..compared[0].clone() }.extracted());
        }
        let test = self.compare(Comparison::Equal, sides.clone())?;
        let value = match own_type {
            Some(of) => self.coerce(sides[0].clone(), of)?,
            None => compared[0].clone(),
        };
        let null = Typed::new(Expr::Constant(Literal::Null(value.of.storage())), value.of);
        Ok(self.choose(vec![test], vec![null, value])?.extracted())
    }

    /// The type of a column's other cells, where a word such as `'-'` stands for a missing number or time.
    fn type_without(&mut self, value: &Typed, word: &Typed) -> Option<Type> {
        let (Openness::Column(column), Expr::Constant(Literal::Text(word))) =
            (value.openness, &word.expr)
        else {
            return None;
        };
        let Some(sampled) = self.sampled(column) else { return Some(Type::Any) };
        let has_only_that_word = sampled.word.as_ref() == Some(word)
            && sampled.look == Look::Numbers
            && !sampled.oddities.leading_zeros;
        let of = match sampled.of {
            of if of == Type::Number || of.is_time() => of,
            _ => has_only_that_word.then_some(Type::Number)?,
        };
        self.typed_by_sample.insert(column);
        Some(of)
    }

    /// There is one value more than there are tests.
    fn choose(&self, tests: Vec<Expr>, values: Vec<Typed>) -> Result<Typed> {
        let among = |pick: &dyn Fn(&Typed) -> Expr| {
            let mut tests = tests.iter().cloned();
            let parts =
                values.iter().flat_map(|value| tests.next().into_iter().chain([pick(value)]));
            self.op(Operator::Case, parts.collect::<Vec<_>>())
        };
        let days = |value: &Typed| value.days.clone().unwrap_or(Expr::integer(0));
        Ok(Typed {
            days: values
                .iter()
                .any(|value| value.days.is_some())
                .then(|| among(&days))
                .transpose()?,
            quantities: values.iter().find_map(|value| value.quantities),
            element: values
                .iter()
                .map(|value| value.element)
                .find(|&own| own != Type::Any)
                .unwrap_or(Type::Any),
            openness: match values.iter().any(Typed::is_of_unknown_type) {
                true => Openness::Extracted,
                false => Openness::Settled,
            },
            ..Typed::new(among(&|value| value.expr.clone())?, values[0].of)
        })
    }
}
