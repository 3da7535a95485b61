//! The functions that there are.

use std::fmt;

use super::contract::DigitRule::{
    Declared, Endless, Exact, OfArguments, OfProduct, Shortened, Whole,
};
use super::contract::{Body, Definition, DigitRule, Outcome, Refusal, Routine, Setting};
use super::datum::Type::{Any, Date, Instant, List, Number, Text, Timestamp, Truth};
use super::datum::{Datum, Type};
use super::parts::{self, Length, Part};
use super::{casts, lists, logs, numbers, patterns, texts, times};
use crate::time::Zone;

const MANY: usize = usize::MAX;

#[rustfmt::skip]
static TABLE: &[Definition] = &[
    plain(&["+"], &[Number, Number], Number, numbers::add).with(OfArguments),
    plain(&["-"], &[Number, Number], Number, numbers::subtract).with(OfArguments),
    plain(&["*"], &[Number, Number], Number, numbers::multiply).with(OfProduct),
    plain(&["/"], &[Number, Number], Number, numbers::divide).with(Endless),
    plain(&["(exact /)"], &[Number, Number], Number, numbers::divide_exactly).with(Endless),
    plain(&["//"], &[Number, Number], Number, numbers::divide_wholly).with(Shortened),
    plain(&["%", "mod"], &[Number, Number], Number, numbers::remainder).with(OfArguments),
    plain(&["(bin)"], &[Number, Number], Number, numbers::bin).with(OfArguments),
    plain(&["(root)"], &[Number], Number, numbers::root).with(Endless),
    plain(&["abs"], &[Number], Number, numbers::abs).with(OfArguments),
    plain(&["round"], &[Number, Number], Number, numbers::round).taking(1, 2).with(Shortened),
    plain(&["floor"], &[Number], Number, numbers::floor).with(Shortened),
    plain(&["ceil", "ceiling"], &[Number], Number, numbers::ceil).with(Shortened),
    plain(&["trunc"], &[Number], Number, numbers::trunc).with(Shortened),
    plain(&["greatest"], &[Any], Any, numbers::greatest).taking(1, MANY).seeing_nulls().with(OfArguments),
    plain(&["least"], &[Any], Any, numbers::least).taking(1, MANY).seeing_nulls().with(OfArguments),
    prepared(&["(in)"], &[Any], Truth, numbers::is_among).taking(2, MANY).costly(),

    plain(&["||"], &[Text, Text], Text, texts::concat),
    plain(&["concat"], &[Text], Text, texts::concat).taking(1, MANY).seeing_nulls(),
    plain(&["lower", "lcase"], &[Text], Text, texts::lower).costly(),
    plain(&["upper", "ucase"], &[Text], Text, texts::upper).costly(),
    plain(&["length", "len"], &[Text], Number, texts::length),
    plain(&["trim"], &[Text, Text], Text, texts::trim::<true, true>).taking(1, 2),
    plain(&["ltrim"], &[Text, Text], Text, texts::trim::<true, false>).taking(1, 2),
    plain(&["rtrim"], &[Text, Text], Text, texts::trim::<false, true>).taking(1, 2),
    plain(&["substr", "substring"], &[Text, Number, Number], Text, texts::substr).taking(2, 3),
    plain(&["replace"], &[Text, Text, Text], Text, texts::replace).costly(),
    plain(&["split_part"], &[Text, Text, Number], Text, texts::split_part),
    prepared(&["contains"], &[Text, Text], Truth, texts::contains),
    plain(&["starts_with", "prefix"], &[Text, Text], Truth, texts::starts_with),
    plain(&["ends_with", "suffix"], &[Text, Text], Truth, texts::ends_with),

    plain(&["(length of list)"], &[List], Number, lists::length).costly(),
    plain(&["(list has text)"], &[List, Text], Truth, lists::has).costly(),
    plain(&["(list has number)"], &[List, Number], Truth, lists::has).costly(),
    prepared(&["(like)"], &[Text, Text, Text], Truth, patterns::like::<false>).taking(2, 3),
    prepared(&["(ilike)"], &[Text, Text, Text], Truth, patterns::like::<true>).taking(2, 3).costly(),
    prepared(&["regexp_matches"], &[Text, Text, Text], Truth, patterns::matches).taking(2, 3).costly(),
    prepared(&["regexp_extract"], &[Text, Text, Number, Text], Text, patterns::extract).taking(2, 4).costly(),
    prepared(&["regexp_replace"], &[Text, Text, Text, Text], Text, patterns::replace).taking(3, 4).costly(),

    prepared(&["date_part", "datepart"], &[Text, Timestamp], Number, parts::named),
    prepared(&["year"], &[Timestamp], Number, |setting| Part::Year.routine(setting)),
    prepared(&["isoyear"], &[Timestamp], Number, |setting| Part::IsoYear.routine(setting)),
    prepared(&["quarter"], &[Timestamp], Number, |setting| Part::Quarter.routine(setting)),
    prepared(&["month"], &[Timestamp], Number, |setting| Part::Month.routine(setting)),
    prepared(&["week", "weekofyear"], &[Timestamp], Number, |setting| Part::Week.routine(setting)),
    prepared(&["day", "dayofmonth"], &[Timestamp], Number, |setting| Part::Day.routine(setting)),
    prepared(&["dayofweek", "weekday"], &[Timestamp], Number, |setting| Part::DayFromSunday.routine(setting)),
    prepared(&["isodow"], &[Timestamp], Number, |setting| Part::DayFromMonday.routine(setting)),
    prepared(&["dayofyear"], &[Timestamp], Number, |setting| Part::DayOfYear.routine(setting)),
    prepared(&["hour"], &[Timestamp], Number, |setting| Part::Hour.routine(setting)),
    prepared(&["minute"], &[Timestamp], Number, |setting| Part::Minute.routine(setting)),
    prepared(&["second"], &[Timestamp], Number, |setting| Part::Second.routine(setting)),
    prepared(&["millisecond"], &[Timestamp], Number, |setting| Part::Millisecond.routine(setting)),
    prepared(&["microsecond"], &[Timestamp], Number, |setting| Part::Microsecond.routine(setting)),
    prepared(&["epoch"], &[Timestamp], Number, |setting| Part::Epoch.routine(setting)).with(Exact),
    prepared(&["date_trunc", "datetrunc"], &[Text, Timestamp], Any, parts::truncate),
    prepared(&["date_diff", "datediff"], &[Text, Timestamp, Timestamp], Number, parts::difference),

    prepared(&["(bucket)"], &[Timestamp, Number], Any, |setting| times::bucket(Length::Micros, setting)),
    prepared(&["(bucket of months)"], &[Timestamp, Number], Any, |setting| times::bucket(Length::Months, setting)),
    prepared(&["(later)"], &[Timestamp, Number, Number], Any, |setting| setting.zoned(times::later)),
    plain(&["(after)"], &[Timestamp, Number], Any, times::after),
    prepared(&["make_timestamp"], &[Number], Timestamp, |setting| setting.zoned(times::make_timestamp)).taking(1, 6),
    prepared(&["make_date"], &[Number], Date, |setting| setting.zoned(times::make_timestamp)).taking(3, 3),
    plain(&["to_timestamp"], &[Number], Instant, times::to_timestamp),
    prepared(&["strftime"], &[Timestamp, Text], Text, times::strftime).costly(),
    prepared(&["strptime"], &[Text, Text], Timestamp, times::strptime).costly(),
    prepared(&["dayname"], &[Timestamp], Text, |setting| times::formatter("%A", setting)).costly(),
    prepared(&["monthname"], &[Timestamp], Text, |setting| times::formatter("%B", setting)).costly(),

    plain(&["(number)"], &[Text], Number, casts::number).costly().with(Exact),
    plain(&["(integer)"], &[Number, Number], Number, numbers::round),
    plain(&["(decimal)"], &[Number, Number], Number, numbers::round).with(Declared),
    plain(&["(truth)"], &[Text], Truth, casts::truth),
    prepared(&["(time)"], &[Text], Timestamp, casts::time).costly(),
    prepared(&["(time without offset)"], &[Text], Timestamp, casts::time_without_offset).costly(),
    prepared(&["(time in format)"], &[Text, Text], Timestamp, casts::time_in_format).costly(),
    prepared(&["(number with marks)"], &[Text], Number, casts::number_with_marks).taking(3, MANY).with(Exact),
    plain(&["(interval)"], &[Number], Type::Interval, casts::interval),
    plain(&["(unreadable)"], &[Text], Number, |_| Err("not the number or the time that its use needs")),
    plain(&["(no list)"], &[Text], List, |_| Err("not a list, as the first values of its column are; NAME::TEXT reads them all")),
    plain(&["(late list)"], &[Text], Text, |_| Err("a list, where the first rows have none; len() and contains() take it, and NAME::TEXT reads it as text")),
    prepared(&["(order key)"], &[Text], Text, casts::order_key).costly(),
    prepared(&["(number as text)"], &[Number], Text, |setting| casts::text(Number, setting)),
    plain(&["(decimal as text)"], &[Number, Number], Text, casts::decimal_text),
    prepared(&["(truth as text)"], &[Truth], Text, |setting| casts::text(Truth, setting)),
    prepared(&["(date as text)"], &[Date], Text, |setting| casts::text(Date, setting)).costly(),
    prepared(&["(timestamp as text)"], &[Timestamp], Text, |setting| casts::text(Timestamp, setting)).costly(),
    prepared(&["(instant as text)"], &[Instant], Text, |setting| casts::text(Instant, setting)).costly(),
    prepared(&["(interval as text)"], &[Type::Interval], Text, |setting| casts::text(Type::Interval, setting)),

    prepared(&["->", "json_extract"], &[Text, Text], Text, logs::member::<false>).costly(),
    prepared(&["->>", "json_extract_string"], &[Text, Text], Text, logs::member::<true>).costly(),
    prepared(&["in_subnet"], &[Text, Text], Truth, logs::in_subnet).costly(),
];

type Names = &'static [&'static str];

const fn plain(
    names: Names,
    takes: &'static [Type],
    gives: Type,
    body: for<'a> fn(&'a [Datum]) -> Outcome<'a>,
) -> Definition {
    let arity = (takes.len(), takes.len());
    Definition {
        names,
        takes,
        arity,
        gives,
        digits: Whole,
        sees_nulls: false,
        is_costly: false,
        body: Body::Plain(body),
    }
}

const fn prepared(
    names: Names,
    takes: &'static [Type],
    gives: Type,
    prepare: fn(&Setting) -> Result<Routine, String>,
) -> Definition {
    Definition { body: Body::Prepared(prepare), ..plain(names, takes, gives, |_| Ok(Datum::Null)) }
}

impl Definition {
    const fn taking(self, least: usize, most: usize) -> Self {
        Self { arity: (least, most), ..self }
    }

    const fn with(self, digits: DigitRule) -> Self {
        Self { digits, ..self }
    }

    const fn seeing_nulls(self) -> Self {
        Self { sees_nulls: true, ..self }
    }

    const fn costly(self) -> Self {
        Self { is_costly: true, ..self }
    }

    pub fn parameter(&self, index: usize) -> Type {
        self.takes[index.min(self.takes.len() - 1)]
    }
}

/// A function of the table.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scalar(usize);

impl Scalar {
    pub fn all() -> impl Iterator<Item = Self> {
        (0..TABLE.len()).map(Self)
    }

    pub fn find(name: &str) -> Option<Self> {
        Self::all().find(|function| function.definition().names.contains(&name))
    }

    /// For a name that stands in the code.
    pub fn named(name: &'static str) -> Self {
        Self::find(name).expect("the table has it")
    }

    #[inline]
    pub fn definition(self) -> &'static Definition {
        &TABLE[self.0]
    }

    pub fn name(self) -> &'static str {
        self.definition().names[0]
    }

    /// `constants` has an entry for each argument.
    pub fn prepare(
        self,
        constants: &[Option<Datum>],
        zone: Option<&Zone>,
    ) -> Result<Routine, String> {
        match self.definition().body {
            Body::Plain(call) => Ok(Box::new(call)),
            Body::Prepared(prepare) => prepare(&Setting { constants, zone }),
        }
    }
}

impl fmt::Debug for Scalar {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl Refusal {
    pub fn of(reason: &'static str, value: &Datum) -> Self {
        let mut shown = Vec::new();
        casts::show(Number, value, None, &mut shown);
        Self { reason: reason.into(), value: shown }
    }
}
