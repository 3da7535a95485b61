//! Settles types: by use, or else by the sample.

use brc_common::NumberFormat;
use brc_common::plan::{Comparison, Expr, Literal, Look, Operator, Sampled};

use brc_common::scalar::{Time, Type, truth_of};
use brc_common::text::excerpt;
use brc_common::text::looks::is_code;
use brc_common::time::{TimeFormat, TimeUnit};

use super::{Binder, Openness, Typed};
use crate::Result;

/// What values are used for, where that does not tell their type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The values are sorted or compared by order. As text, numbers and times would silently sort wrongly, so there
    /// must be evidence that text is meant.
    Ordering,
    /// Only whether they are `NULL` counts.
    Presence,
    Other,
}

/// When values of several of these types are mixed, their common type is the one that comes first here.
pub const BY_RANK: [Type; 9] = [
    Type::Instant,
    Type::Timestamp,
    Type::Date,
    Type::Interval,
    Type::Number,
    Type::Truth,
    Type::Text,
    Type::Name,
    Type::List,
];

pub fn type_name(of: Type) -> &'static str {
    match of {
        Type::Any => "NULL",
        Type::Text | Type::Name => "text",
        Type::List => "a list",
        Type::Number => "a number",
        Type::Truth => "true or false",
        Type::Date | Type::Timestamp | Type::Instant => "a time",
        Type::Interval => "an interval",
    }
}

impl Binder<'_> {
    /// What the sample says of a column, if it is known yet.
    pub(super) fn sample_of(&self, column: usize) -> Option<Type> {
        self.sampled(column).map(|sampled| sampled.of)
    }

    /// Settles a value whose use does not tell its type.
    pub fn settle(&mut self, typed: Typed, purpose: Purpose) -> Result<Typed> {
        if let Openness::Column(column) = typed.openness
            && purpose != Purpose::Ordering
            && self.sampled(column).is_some_and(Sampled::is_blank_table_column)
        {
            return Ok(Typed::new(self.without_markers(column), Type::Text));
        }
        Ok(self.unify(vec![typed], purpose)?.remove(0))
    }

    /// Gives all of them one type.
    pub(super) fn unify(&mut self, mut all: Vec<Typed>, purpose: Purpose) -> Result<Vec<Typed>> {
        self.respell_constants(&mut all);
        let of = self.common_type(&all, purpose)?;
        let may_be_list = |typed: &Typed| match (typed.openness, typed.expr.constant()) {
            (Openness::Quoted, Some(text)) => spells(text.text(), Type::List),
            (openness, _) => matches!(openness, Openness::Column(_)) || typed.of == Type::Any,
        };
        let is_guess = of == Type::Text && all.iter().all(may_be_list);
        let seeks_empty_text = all.iter().any(|typed| typed.expr == Expr::text(""));
        let coerced = all.into_iter().map(|typed| match typed.openness {
            Openness::Column(column) if is_guess && self.is_unsampled_member(column) => {
                Ok(Typed::new(self.guessed_text_of(column, purpose), of))
            }
            // Numbers of JSON may be handed on as text, but an empty string among them is still missing.
            Openness::Column(column)
                if of == Type::Text
                    && !seeks_empty_text
                    && self
                        .sampled(column)
                        .is_some_and(|own| own.is_json && own.of == Type::Number) =>
            {
                let text = self.read(column, of)?;
                Ok(Typed { expr: self.spelling_of(column), ..text })
            }
            _ => self.coerce(typed, of),
        });
        let mut all: Vec<Typed> = coerced.collect::<Result<_>>()?;
        if purpose == Purpose::Ordering {
            all.iter().try_for_each(|typed| self.check_order(typed))?;
        }
        let widest = [Type::Instant, Type::Timestamp]
            .into_iter()
            .find(|&time| all.iter().any(|typed| typed.of == time));
        all.iter_mut().for_each(|typed| typed.of = widest.unwrap_or(of));
        Ok(all)
    }

    /// A time that only the format of a column of times can read, as `1/2/2026` needs its order of day and month.
    pub(super) fn as_written_in(&self, sampled: &Sampled, text: &str) -> Option<Typed> {
        let is_needed = sampled.of.is_time() && !spells(text.as_bytes(), Type::Timestamp);
        let moment = sampled
            .time_format
            .moment(text.as_bytes(), TimeUnit::Day)
            .ok()
            .filter(|_| is_needed)?;
        let micros = Time::instant(moment, self.zone).ok()?.micros();
        Some(Typed::new(Expr::Constant(Literal::Number(micros.into())), sampled.of))
    }

    /// A constant in quotes may be written as the column beside it writes its values, as `'1,5'` or `'$5'` is.
    pub(super) fn respell_constants(&self, all: &mut [Typed]) {
        let of_times = |typed: &Typed| match typed.openness {
            Openness::Column(column) => self.sampled(column).filter(|own| own.of.is_time()),
            Openness::Settled | Openness::Quoted | Openness::Extracted => None,
        };
        if let Some(sampled) = all.iter().find_map(of_times) {
            for typed in all.iter_mut().filter(|typed| typed.openness == Openness::Quoted) {
                if let Expr::Constant(Literal::Text(text)) = &typed.expr
                    && let Some(time) = self.as_written_in(sampled, text)
                {
                    *typed = time;
                }
            }
        }
        let of_numbers = |typed: &Typed| match typed.openness {
            Openness::Column(column) => self.sampled(column).filter(|own| own.of == Type::Number),
            Openness::Settled | Openness::Quoted | Openness::Extracted => None,
        };
        let Some(sampled) = all.iter().find_map(of_numbers) else { return };
        for typed in all.iter_mut().filter(|typed| typed.openness == Openness::Quoted) {
            if let Expr::Constant(Literal::Text(text)) = &typed.expr
                && let Ok(Some(number)) = sampled.numbers.parse(text.as_bytes())
                && NumberFormat::plain(text.as_bytes()).is_none_or(|plain| plain != number)
            {
                *typed = Typed::new(Expr::Constant(Literal::Number(number)), Type::Number);
            }
        }
    }

    /// A value that has a type gives it to the others. Where all are columns or constants in quotes, the sample does.
    fn common_type(&mut self, all: &[Typed], purpose: Purpose) -> Result<Type> {
        let settled = || {
            all.iter()
                .filter(|typed| matches!(typed.openness, Openness::Settled | Openness::Extracted))
        };
        let is_pending =
            settled().any(|typed| typed.of == Type::Any && typed.expr.constant().is_none());
        let is_given =
            |&of: &Type| settled().any(|typed| typed.of == of) && (of != Type::Text || !is_pending);
        if let Some(of) = BY_RANK.into_iter().find(is_given) {
            // Each is then checked to be a number, since numbers would be ordered wrongly as texts.
            let is_unknown = of == Type::Name && all.iter().any(Typed::is_of_unknown_type);
            return Ok(if is_unknown && purpose == Purpose::Ordering { Type::Number } else { of });
        }
        let quoted = all.iter().filter(|typed| typed.openness == Openness::Quoted);
        let quoted: Vec<_> = quoted.filter_map(|typed| typed.expr.constant()).collect();
        let quoted: Vec<&[u8]> = quoted.iter().map(|constant| constant.text()).collect();
        let may_have = |of| quoted.iter().all(|text| spells(text, of));
        if ![Type::Number, Type::Timestamp, Type::Truth, Type::List].into_iter().any(may_have)
            && !is_pending
        {
            return Ok(Type::Text);
        }
        let column_of = |typed: &Typed| match typed.openness {
            Openness::Column(column) => Some(column),
            Openness::Settled | Openness::Quoted | Openness::Extracted => None,
        };
        let columns: Vec<usize> = all.iter().filter_map(column_of).collect();
        let samples: Vec<Option<Type>> =
            columns.iter().map(|&column| self.sample_of(column)).collect();
        if is_pending || samples.contains(&None) || (columns.is_empty() && quoted.is_empty()) {
            return Ok(Type::Any);
        }
        let of = self.type_by_sample(&columns, &quoted, purpose)?;
        if of != Type::Text && purpose != Purpose::Presence {
            self.typed_by_sample.extend(columns);
        }
        Ok(of)
    }

    /// The type that the samples of some columns share with some constants in quotes, or else text.
    fn type_by_sample(
        &self,
        columns: &[usize],
        quoted: &[&[u8]],
        purpose: Purpose,
    ) -> Result<Type> {
        let may_have = |of| quoted.iter().all(|text| spells(text, of));
        let sampled = || columns.iter().filter_map(|&column| Some((column, self.sampled(column)?)));
        let valued = || sampled().filter(|(_, own)| own.of != Type::Any);
        let mut found = BY_RANK.into_iter().filter(|&of| valued().any(|(_, own)| own.of == of));
        let (first, last) = (found.next(), found.next_back());
        let is_ordering = purpose == Purpose::Ordering;
        let is_dated = !quoted.is_empty() && may_have(Type::Timestamp) && !may_have(Type::Number);
        let is_quoted =
            purpose == Purpose::Other && valued().all(|(_, own)| own.oddities.quoted_numbers);
        let is_truth = |own: &Sampled| own.of == Type::Truth || own.may_say_yes_or_no();
        let has_plain_truth = quoted
            .iter()
            .any(|text| text.eq_ignore_ascii_case(b"true") || text.eq_ignore_ascii_case(b"false"));
        Ok(match first {
            // `1`, `yes` and `True` are one truth.
            Some(_)
                if (last.is_some() || has_plain_truth)
                    && may_have(Type::Truth)
                    && valued().any(|(_, own)| is_truth(own))
                    && valued().all(|(_, own)| is_truth(own) || own.of == Type::Number) =>
            {
                Type::Truth
            }
            // JSON says that `"1.10"` is a string, so it is handed on as one.
            Some(Type::Number) if is_quoted && !is_dated => Type::Text,
            Some(of) if of != Type::Text && last.is_none_or(Type::is_time) && may_have(of) => of,
            // `20260303` is a date too, and a word among dates is a bad row.
            Some(of)
                if is_dated
                    && valued().all(|(_, own)| own.has_times)
                    && (is_ordering || of != Type::Text) =>
            {
                Type::Timestamp
            }
            Some(_) => match valued()
                .find(|(_, own)| matches!(own.look, Look::Numbers | Look::Times) && !own.has_times)
            {
                Some((column, _)) if is_dated => {
                    let name = self.shown(column);
                    return Err(format!(
                        "{name} is compared with a time, but holds none in a known form; give --time-format, as a pattern such as '%b %d %Y', or as epoch or epoch-ms. If text is meant, write {name}::TEXT"
                    ));
                }
                _ => Type::Text,
            },
            // Nothing is known of the cells, so each is checked for what the constants are.
            None if is_ordering && !columns.is_empty() => [Type::Number, Type::Timestamp]
                .into_iter()
                .find(|&of| may_have(of))
                .unwrap_or(Type::Text),
            None => Type::Text,
        })
    }

    /// Converts a value to the type `to`. Any type of time is accepted for another, and keeps its own type.
    pub(super) fn coerce(&mut self, typed: Typed, to: Type) -> Result<Typed> {
        if typed.months.is_some() {
            return Err("an interval of months or years can only be added to a time, or be the length of a bucket".into());
        }
        let is_text = matches!(typed.openness, Openness::Quoted | Openness::Extracted);
        let expr = match (typed.openness, typed.of) {
            (Openness::Column(column), _) => return self.read(column, to),
            (_, Type::Any) if typed.expr.constant().is_some() => {
                Expr::Constant(Literal::Null(to.storage()))
            }
            (_, Type::Any) => return Ok(typed),
            (_, from) if from == to || to == Type::Any => {
                return Ok(Typed { of: to, openness: Openness::Settled, ..typed });
            }
            (_, from) if from.is_time() && to.is_time() => return Ok(typed),
            (_, Type::Truth) if to == Type::Number => typed.expr,
            (_, Type::Number) if to == Type::Truth => {
                self.op(Operator::Compare(Comparison::NotEqual), [typed.expr, Expr::integer(0)])?
            }
            (_, from) if matches!(to, Type::Text | Type::Name) => self.as_text(typed.expr, from)?,
            _ if is_text => return self.of_text(typed.expr, to),
            (_, Type::Number) if to.is_time() => {
                return Err(
                    "a number is used as a time; to_timestamp reads seconds since 1970".into()
                );
            }
            (_, from) => {
                return Err(format!(
                    "{} is used as {}; a cast such as ::DOUBLE or ::TIMESTAMP says how a column is read",
                    type_name(from),
                    type_name(to)
                ));
            }
        };
        Ok(Typed::new(expr, to))
    }

    pub(super) fn as_text(&self, expr: Expr, from: Type) -> Result<Expr> {
        if let Some(places) =
            self.plan_for(&expr).declared_places(&expr).filter(|_| from == Type::Number)
        {
            return self.apply("(decimal as text)", [expr, Expr::integer(places.into())]);
        }
        let function = match from {
            Type::Text | Type::Name | Type::List => return Ok(expr),
            Type::Any | Type::Number => "(number as text)",
            Type::Truth => "(truth as text)",
            Type::Date => "(date as text)",
            Type::Timestamp => "(timestamp as text)",
            Type::Instant => "(instant as text)",
            Type::Interval => "(interval as text)",
        };
        self.apply(function, [expr])
    }

    /// A constant that does not fit is a mistake in the statement.
    fn of_text(&mut self, text: Expr, to: Type) -> Result<Typed> {
        let converted = self.converted(text, to)?;
        self.refuse_bad_constant(&converted.expr).map(|()| converted)
    }

    pub(super) fn refuse_bad_constant(&self, expr: &Expr) -> Result<()> {
        self.folded(expr)
            .map(drop)
            .map_err(|refusal| format!("{}: {}", refusal.reason, excerpt(&refusal.value)))
    }

    pub(super) fn converted(&mut self, text: Expr, to: Type) -> Result<Typed> {
        let function = match to {
            Type::Number => "(number)",
            Type::Truth => "(truth)",
            Type::Interval => return self.written_interval(&text),
            Type::Date | Type::Timestamp | Type::Instant => "(time)",
            Type::Any | Type::Text | Type::Name | Type::List => return Ok(Typed::new(text, to)),
        };
        Ok(Typed::new(self.apply(function, [text])?, to))
    }
}

/// Whether a constant in quotes can stand for a value of a type. Leading zeros mean text.
pub(super) fn spells(text: &[u8], of: Type) -> bool {
    match of {
        Type::Number => NumberFormat::plain(text).is_some() && !is_code(text),
        Type::Truth => truth_of(text).is_some(),
        Type::List => matches!(text, [b'[', .., b']']),
        _ if of.is_time() => TimeFormat::Usual(None).moment(text, TimeUnit::Year).is_ok(),
        _ => of == Type::Text,
    }
}
