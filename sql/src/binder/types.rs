//! Settles types: by use, or else by the sample.

use brc_common::NumberFormat;
use brc_common::plan::{Comparison, Expr, Literal, Operator};
use brc_common::scalar::Type;
use brc_common::text::excerpt;
use brc_common::time::{TimeFormat, TimeUnit};

use super::{Binder, Openness, Typed};
use crate::Result;

/// What values are used for. It settles a column of which the sample has none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// They are then numbers, as text would be ordered wrongly in silence.
    Ordering,
    Other,
}

pub fn type_name(of: Type) -> &'static str {
    match of {
        Type::Any => "NULL",
        Type::Text | Type::Name => "text",
        Type::Number => "a number",
        Type::Truth => "true or false",
        Type::Date | Type::Timestamp | Type::Instant => "a time",
        Type::Interval => "an interval",
    }
}

impl Binder<'_> {
    /// What the sample says of a column, if it is known yet.
    pub(super) fn sample_of(&mut self, column: usize) -> Option<Type> {
        self.wanted[column].is_open = true;
        self.sampled.map(|sampled| sampled[column].of)
    }

    /// What a bare key is ordered by, if its text would not do. A cell that does not fit comes where `NULL` does.
    pub fn rank_of(&mut self, key: &Typed) -> Result<Option<Typed>> {
        let Openness::Column(column) = key.openness else { return Ok(None) };
        let of = match self.sample_of(column).zip(self.sampled) {
            Some((Type::Number, sampled)) if !sampled[column].is_plain => Type::Number,
            Some((of, _)) if of.is_time() => of,
            Some((Type::Text, sampled)) if !sampled[column].is_plain => {
                self.doubted.push(column);
                return Ok(Some(Typed::new(
                    self.apply("||", [Expr::Filled(column), Expr::text("")])?,
                    Type::Text,
                )));
            }
            _ => return Ok(None),
        };
        let read = self.read(column, of)?;
        Ok(Some(Typed { expr: self.op(Operator::Attempt, [read.expr])?, ..read }))
    }

    /// Settles a value whose use does not tell its type.
    pub fn settle(&mut self, typed: Typed, purpose: Purpose) -> Result<Typed> {
        Ok(self.unify(vec![typed], purpose)?.remove(0))
    }

    /// Gives all of them one type.
    pub(super) fn unify(&mut self, all: Vec<Typed>, purpose: Purpose) -> Result<Vec<Typed>> {
        let of = self.common_type(&all, purpose);
        let mut all: Vec<Typed> =
            all.into_iter().map(|typed| self.coerce(typed, of)).collect::<Result<_>>()?;
        let widest = [Type::Instant, Type::Timestamp]
            .into_iter()
            .find(|&time| all.iter().any(|typed| typed.of == time));
        all.iter_mut().for_each(|typed| typed.of = widest.unwrap_or(of));
        Ok(all)
    }

    fn common_type(&mut self, all: &[Typed], purpose: Purpose) -> Type {
        let settled = || {
            all.iter()
                .filter(|typed| matches!(typed.openness, Openness::Settled | Openness::Extracted))
        };
        let kinds = [
            Type::Instant,
            Type::Timestamp,
            Type::Date,
            Type::Interval,
            Type::Number,
            Type::Truth,
            Type::Text,
        ];
        let is_pending =
            settled().any(|typed| typed.of == Type::Any && typed.expr.constant().is_none());
        if let Some(of) = kinds
            .into_iter()
            .find(|&of| settled().any(|typed| typed.of == of) && (of != Type::Text || !is_pending))
        {
            return of;
        }
        let quoted: Vec<&Typed> =
            all.iter().filter(|typed| typed.openness == Openness::Quoted).collect();
        let all_spell = |of: Type| {
            quoted.iter().all(|typed| {
                spells(typed.expr.constant().as_ref().map_or(&[], |own| own.text()), of)
            })
        };
        if ![Type::Number, Type::Timestamp, Type::Truth].into_iter().any(all_spell) && !is_pending {
            return Type::Text;
        }
        let columns: Vec<usize> = all
            .iter()
            .filter_map(|typed| {
                if let Openness::Column(column) = typed.openness { Some(column) } else { None }
            })
            .collect();
        let samples: Vec<Option<Type>> =
            columns.iter().map(|&column| self.sample_of(column)).collect();
        if is_pending || samples.contains(&None) {
            return Type::Any;
        }
        let mut found = kinds.into_iter().filter(|&of| samples.contains(&Some(of)));
        let of = match (found.next(), found.next_back()) {
            (Some(first), last) if last.is_none_or(Type::is_time) && all_spell(first) => first,
            (Some(_), _) => Type::Text,
            (None, _) if columns.is_empty() && quoted.is_empty() => Type::Any,
            (None, _) if !columns.is_empty() && purpose == Purpose::Ordering => {
                [Type::Number, Type::Timestamp]
                    .into_iter()
                    .find(|&of| all_spell(of))
                    .unwrap_or(Type::Text)
            }
            (None, _) => Type::Text,
        };
        if of == Type::Text {
            self.doubted.extend(columns);
        }
        of
    }

    /// Any time serves for another, and keeps its own type.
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
            (_, from) if from == to || to == Type::Any => typed.expr,
            (_, from) if from.is_time() && to.is_time() => return Ok(typed),
            (_, Type::Truth) if to == Type::Number => typed.expr,
            (_, Type::Number) if to == Type::Truth => {
                self.op(Operator::Compare(Comparison::NotEqual), [typed.expr, Expr::integer(0)])?
            }
            (_, from) if to == Type::Text => self.as_text(typed.expr, from)?,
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

    fn read(&mut self, column: usize, to: Type) -> Result<Typed> {
        let expr = match to {
            Type::Text | Type::Name => Expr::Filled(column),
            Type::Truth => self.apply("(truth)", [Expr::Filled(column)])?,
            Type::Number | Type::Any => {
                self.wanted[column].is_number |= to == Type::Number;
                self.wanted[column].is_open |= to == Type::Any;
                Expr::Number(column)
            }
            Type::Date | Type::Timestamp | Type::Instant => {
                self.wanted[column].is_time = true;
                let sampled = self.sampled.map(|sampled| &sampled[column]);
                let time = Expr::Time(
                    column,
                    sampled.map(|own| own.time_format.clone()).unwrap_or_default(),
                );
                return Ok(Typed::new(
                    time,
                    if sampled.is_some_and(|own| own.of == Type::Date) {
                        Type::Date
                    } else {
                        Type::Timestamp
                    },
                ));
            }
            Type::Interval => {
                return Err(
                    "a column cannot be read as an interval; write INTERVAL (column) SECOND".into(),
                );
            }
        };
        Ok(Typed::new(expr, to))
    }

    pub(super) fn as_text(&self, expr: Expr, from: Type) -> Result<Expr> {
        let function = match from {
            Type::Text | Type::Name => return Ok(expr),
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
    fn of_text(&self, text: Expr, to: Type) -> Result<Typed> {
        let converted = self.converted(text, to)?;
        self.refuse_bad_constant(&converted.expr).map(|()| converted)
    }

    pub(super) fn refuse_bad_constant(&self, expr: &Expr) -> Result<()> {
        self.folded(expr)
            .map(drop)
            .map_err(|refusal| format!("{}: {}", refusal.reason, excerpt(&refusal.value)))
    }

    pub(super) fn converted(&self, text: Expr, to: Type) -> Result<Typed> {
        let function = match to {
            Type::Number => "(number)",
            Type::Truth => "(truth)",
            Type::Interval => return self.written_interval(&text),
            _ => "(time)",
        };
        Ok(Typed::new(self.apply(function, [text])?, to))
    }
}

/// Whether a constant in quotes can stand for a value of a type. Leading zeros mean text.
fn spells(text: &[u8], of: Type) -> bool {
    match of {
        Type::Number => {
            NumberFormat::plain(text).is_some() && !matches!(text, [b'0', b'0'..=b'9', ..])
        }
        Type::Truth => text.eq_ignore_ascii_case(b"true") || text.eq_ignore_ascii_case(b"false"),
        _ if of.is_time() => TimeFormat::Usual(None).moment(text, TimeUnit::Year).is_ok(),
        _ => of == Type::Text,
    }
}
