//! The functions that there are.

use std::fmt;

use super::contract::DigitRule::{
    Declared, Endless, Exact, OfArguments, OfProduct, Shortened, Whole,
};
use super::contract::{Body, Definition, DigitRule, Outcome, Refusal, Routine, Setting};
use super::datum::Type::{Any, Date, Instant, List, Number, Text, Timestamp, Truth};
use super::datum::{Datum, Type};
use super::parts::{self, Length, Part};
use super::{
    casts, formats, lists, logs, masks, maths, numbers, order, patterns, statistics, strings,
    texts, times,
};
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
    plain(&["(trunc to places)"], &[Number, Number], Number, numbers::trunc).with(Shortened),
    plain(&["sign"], &[Number], Number, maths::sign),
    plain(&["sqrt"], &[Number], Number, maths::sqrt).costly().with(Endless),
    plain(&["pow", "power"], &[Number, Number], Number, maths::power).costly().with(Endless),
    plain(&["ln"], &[Number], Number, maths::ln).costly().with(Endless),
    plain(&["log10"], &[Number], Number, maths::log::<10>).costly().with(Endless),
    plain(&["log2"], &[Number], Number, maths::log::<2>).costly().with(Endless),
    plain(&["log"], &[Number], Number, maths::log::<10>).taking(1, 2).costly().with(Endless),
    plain(&["exp"], &[Number], Number, maths::exp).costly().with(Endless),
    plain(&["(tile)"], &[Number, Number, Number], Number, maths::tile),
    plain(&["(null if)"], &[Any], Any, numbers::null_if).taking(2, 2).seeing_nulls().with(OfArguments),
    plain(&["(first known)"], &[Any], Any, numbers::first_known).taking(1, MANY).seeing_nulls().with(OfArguments),
    plain(&["(between)"], &[Any], Truth, numbers::is_between).taking(3, 3).seeing_nulls(),
    plain(&["greatest"], &[Any], Any, numbers::greatest).taking(1, MANY).seeing_nulls().with(OfArguments),
    plain(&["least"], &[Any], Any, numbers::least).taking(1, MANY).seeing_nulls().with(OfArguments),
    prepared(&["(in)"], &[Any], Truth, numbers::is_among).taking(2, MANY).costly(),

    plain(&["||"], &[Text, Text], Text, texts::concat),
    plain(&["concat"], &[Text], Text, texts::concat).taking(1, MANY).seeing_nulls(),
    plain(&["lower", "lcase"], &[Text], Text, texts::lower).costly(),
    plain(&["upper", "ucase"], &[Text], Text, texts::upper).costly(),
    plain(&["length", "len", "char_length", "character_length"], &[Text], Number, texts::length),
    plain(&["trim"], &[Text, Text], Text, texts::trim::<true, true>).taking(1, 2),
    plain(&["ltrim"], &[Text, Text], Text, texts::trim::<true, false>).taking(1, 2),
    plain(&["rtrim"], &[Text, Text], Text, texts::trim::<false, true>).taking(1, 2),
    plain(&["substr", "substring"], &[Text, Number, Number], Text, texts::substr).taking(2, 3),
    plain(&["replace"], &[Text, Text, Text], Text, texts::replace).costly(),
    plain(&["split_part"], &[Text, Text, Number], Text, texts::split_part),
    prepared(&["contains"], &[Text, Text], Truth, texts::contains),
    plain(&["starts_with", "prefix"], &[Text, Text], Truth, texts::starts_with),
    plain(&["ends_with", "suffix"], &[Text, Text], Truth, texts::ends_with),

    plain(&["left"], &[Text, Number], Text, strings::left),
    plain(&["right"], &[Text, Number], Text, strings::right),
    plain(&["strpos", "instr", "position"], &[Text, Text], Number, strings::position),
    plain(&["strlen"], &[Text], Number, strings::bytes),
    plain(&["lpad"], &[Text, Number, Text], Text, strings::pad::<true>).costly(),
    plain(&["rpad"], &[Text, Number, Text], Text, strings::pad::<false>).costly(),
    plain(&["concat_ws"], &[Text], Text, strings::concat_with).taking(2, MANY).seeing_nulls(),
    plain(&["repeat"], &[Text, Number], Text, strings::repeat),
    plain(&["reverse"], &[Text], Text, strings::reverse).costly(),
    plain(&["translate"], &[Text, Text, Text], Text, strings::translate).costly(),
    plain(&["ascii"], &[Text], Number, strings::code_point),
    plain(&["chr"], &[Number], Text, strings::letter),
    plain(&["url_decode"], &[Text], Text, strings::url_decode).costly(),
    prepared(&["printf"], &[Text], Text, formats::formatter::<'%'>).taking(1, MANY).costly(),
    prepared(&["format"], &[Text], Text, formats::formatter::<'{'>).taking(1, MANY).costly(),

    plain(&["string_split", "str_split", "split", "string_to_array"], &[Text, Text], List, strings::split).costly(),
    prepared(&["regexp_split_to_array", "string_split_regex", "str_split_regex"], &[Text, Text, Text], List, patterns::split).taking(2, 3).costly(),
    prepared(&["regexp_extract_all"], &[Text, Text, Number, Text], List, patterns::extract_all).taking(2, 4).costly(),
    plain(&["array_to_string"], &[List, Text], Text, lists::to_text).costly(),
    plain(&["list_sort", "array_sort"], &[List], List, lists::sorted).costly(),
    plain(&["list_concat", "list_cat", "array_concat"], &[List], List, lists::concat).taking(1, MANY).seeing_nulls(),
    plain(&["list_distinct", "array_distinct"], &[List], List, lists::distinct).costly(),
    plain(&["(element)"], &[Text], Text, lists::element::<false>).seeing_nulls(),
    plain(&["(quoted element)"], &[Text], Text, lists::element::<true>).seeing_nulls(),
    plain(&["(value of element)"], &[Text], Text, lists::value_of_element),
    plain(&["(list of)"], &[Text], List, lists::of_elements).taking(1, MANY),
    plain(&["(element at)"], &[List, Number], Text, lists::element_at).costly(),
    plain(&["(gathered)"], &[Text], List, lists::gathered),
    prepared(&["(statistic of list)"], &[List, Text], Number, statistics::of_list).costly().with(Exact),
    prepared(&["(text in set)"], &[Text, Text], Truth, lists::has_text),
    prepared(&["(number in set)"], &[Number, Text], Truth, lists::has_number),
    plain(&["(sort key of text)"], &[Text, Truth], Text, order::sort_key).taking(4, 4).seeing_nulls(),
    plain(&["(sort key of number)"], &[Number, Truth], Text, order::sort_key).taking(4, 4).seeing_nulls(),
    plain(&["(length of list)", "array_length", "json_array_length"], &[List], Number, lists::length).costly(),
    plain(&["(list has text)"], &[List, Text], Truth, lists::has).costly(),
    plain(&["(list has number)"], &[List, Number], Truth, lists::has).costly(),
    prepared(&["(like)"], &[Text, Text, Text], Truth, patterns::like::<false>).taking(2, 3),
    prepared(&["(ilike)"], &[Text, Text, Text], Truth, patterns::like::<true>).taking(2, 3).costly(),
    prepared(&["regexp_matches"], &[Text, Text, Text], Truth, patterns::matches).taking(2, 3).costly(),
    prepared(&["regexp_full_match"], &[Text, Text, Text], Truth, patterns::matches_whole).taking(2, 3).costly(),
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
    prepared(&["(later)"], &[Timestamp, Number, Number], Any, |setting| setting.zoned(times::later::<false>)),
    prepared(&["(later date)"], &[Timestamp, Number, Number], Any, |setting| setting.zoned(times::later::<true>)),
    plain(&["(after)"], &[Timestamp, Number], Any, times::after),
    prepared(&["make_timestamp"], &[Number], Timestamp, |setting| setting.zoned(times::make_timestamp)).taking(1, 6),
    prepared(&["make_date"], &[Number], Date, |setting| setting.zoned(times::make_timestamp)).taking(3, 3),
    plain(&["to_timestamp"], &[Number], Instant, times::to_timestamp),
    prepared(&["strftime"], &[Timestamp, Text], Text, times::strftime).costly(),
    prepared(&["strptime"], &[Text, Text], Timestamp, times::strptime).costly(),
    prepared(&["last_day"], &[Timestamp], Date, |setting| setting.zoned(times::last_day)).costly(),
    prepared(&["(clock in zone)"], &[Timestamp, Text], Timestamp, times::at_zone::<true>),
    prepared(&["(instant in zone)"], &[Timestamp, Text], Instant, times::at_zone::<false>),
    prepared(&["dayname"], &[Timestamp], Text, |setting| times::formatter("%A", setting)).costly(),
    prepared(&["monthname"], &[Timestamp], Text, |setting| times::formatter("%B", setting)).costly(),

    plain(&["(number)"], &[Text], Number, casts::number).costly().with(Exact),
    plain(&["(integer)"], &[Number, Number], Number, numbers::round),
    plain(&["(decimal)"], &[Number, Number], Number, numbers::round).with(Declared),
    plain(&["(truth)"], &[Text], Truth, casts::truth),
    prepared(&["(time)"], &[Text], Timestamp, casts::time).costly(),
    prepared(&["(time without offset)"], &[Text], Timestamp, casts::time_without_offset).costly(),
    prepared(&["(time in format)"], &[Text, Text], Timestamp, casts::time_in_format).costly(),
    plain(&["(duration)"], &[Text], Number, casts::duration).with(Exact),
    prepared(&["(number with marks)"], &[Text], Number, casts::number_with_marks).taking(3, MANY).with(Exact),
    plain(&["(interval)"], &[Number], Type::Interval, casts::interval),
    plain(&["(unreadable)"], &[Text], Number, |_| Err("not the number or the time that its use needs")),
    plain(&["(two values)"], &[Text], Number, |_| Err("a key that is one number in one file, and another in the next; group by its value, as NAME + 0")),
    plain(&["(late offset)"], &[Text], Number, |_| Err("a time with an offset, where the first rows have none; before AT TIME ZONE, write ::TIMESTAMPTZ or ::TIMESTAMP")),
    plain(&["(no list)"], &[Text], List, |_| Err("not a list, as the first values of its column are; NAME::TEXT reads them all")),
    plain(&["(late list)"], &[Text], Text, |_| Err("a list, where the first rows have none; len() and contains() take it, and NAME::TEXT reads it as text")),
    prepared(&["(equality key)"], &[Text], Text, casts::equality_key).costly(),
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
    plain(&["json_valid"], &[Text], Truth, logs::is_json).costly(),
    plain(&["log_pattern"], &[Text], Text, masks::log_pattern).costly(),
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

    /// Finds a function whose name is written in brc's own code. Panics if the table lacks it.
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

    /// About what it holds once it is prepared, if its second argument is a regular expression.
    pub fn bytes_of_pattern(self, second: Option<Datum>) -> u64 {
        let pattern = second.filter(|_| self.name().starts_with("regexp_"));
        pattern.map_or(0, |pattern| patterns::bytes_of(&String::from_utf8_lossy(pattern.text())))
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
