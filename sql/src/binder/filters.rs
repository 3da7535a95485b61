//! Binds `--where 'COL OP VALUE'`. In SQL, quotes show a value's type; here the column's sample has to decide it.

use brc_common::Decimal;
use brc_common::plan::{Expr, Literal, Look, Operator, Sampled};
use brc_common::question::Filter;
use brc_common::scalar::{Time, Type, truth_of};
use brc_common::text::excerpt;
use brc_common::text::looks::{is_amount, is_code};

use super::{Binder, Typed};
use crate::Result;

impl Binder<'_> {
    pub(super) fn filter(&mut self, column: usize, filter: &Filter) -> Result<Expr> {
        let sampled = self.sampled(column).expect("flags are bound once the samples are known");
        let operand = match self.value_in(column, filter, sampled) {
            Ok(Some(value)) => {
                return self.compare(filter.comparison, vec![Typed::column(column), value]);
            }
            Ok(None) => Typed::new(Expr::text(&filter.operand), Type::Text),
            Err(problem) => return Err(format!("--where: {problem}")),
        };
        // Texts are compared as the keys that they would be, so the empty one is no `NULL`.
        let test = self.compare(
            filter.comparison,
            vec![Typed::new(Expr::Cell(column), Type::Name), operand],
        )?;
        if !sampled.is_blank_table_column() {
            return Ok(test);
        }
        // Also read the column as a `Spelling`, since only that reports the words that it meets. A word shows that `NA`
        // is text in this column.
        let has_value = Expr::Spelling(column).is_present();
        Ok(Expr::Op(Operator::Case, vec![has_value, test.clone(), test]))
    }

    /// The number or the time that the operand is. `None` if it is a text.
    fn value_in(
        &mut self,
        column: usize,
        filter: &Filter,
        sampled: &Sampled,
    ) -> Result<Option<Typed>> {
        let constant =
            |value: Decimal, of| Some(Typed::new(Expr::Constant(Literal::Number(value)), of));
        let (number, name) = (filter.number(&sampled.numbers), self.shown(column));
        let truth = truth_of(filter.operand.as_bytes());
        let is_plain_truth =
            ["true", "false"].iter().any(|word| word.eq_ignore_ascii_case(&filter.operand));
        let is_time = match number {
            // `2026` is a year only beside times that are no numbers themselves.
            Some(_) => sampled.has_times && sampled.look == Look::Times,
            // In a column of text, dates in the operand's own format can be tested for equality as texts.
            None if !filter.comparison.is_ordering() && sampled.of == Type::Text => {
                sampled.has_times
                    && sampled.word.as_ref().is_none_or(|least| least.len() != filter.operand.len())
            }
            None => sampled.has_times || sampled.of == Type::Any,
        };
        let own_time = self.as_written_in(sampled, &filter.operand);
        match (filter.time().filter(|_| is_time), number) {
            (Some(_), _) if sampled.has_open_order => Err(format!(
                "the dates in {name} leave the order of day and month open; give --time-format day-first or month-first, or a pattern such as '%d/%m/%Y'"
            )),
            (Some(time), _) => {
                Ok(constant(Time::instant(time, self.zone)?.micros().into(), Type::Timestamp))
            }
            (None, Some(number)) => Ok(constant(number, Type::Number)),
            (None, None) if filter.is_quoted => Ok(None),
            (None, None) if !filter.comparison.is_ordering() && own_time.is_some() => Ok(own_time),
            (None, None)
                if truth.is_some()
                    && (sampled.of == Type::Truth
                        || (is_plain_truth
                            && (matches!(sampled.of, Type::Any | Type::Number)
                                || sampled.may_say_yes_or_no()))) =>
            {
                Ok(truth.and_then(|holds| constant(Decimal::new(holds.into(), 0), Type::Truth)))
            }
            (None, None) => self.check_text(column, filter, sampled).map(|()| None),
        }
    }

    /// Refuses an operand without quotes that was likely meant for something other than a text.
    fn check_text(&mut self, column: usize, filter: &Filter, sampled: &Sampled) -> Result<()> {
        let (text, name) = (filter.operand.as_str(), self.shown(column));
        let (shown, quote) = (excerpt(text.as_bytes()), "if text is meant, put it in quotes");
        let is_ordering = filter.comparison.is_ordering();
        let mut header = self.found.iter().flat_map(|found| &found.header);
        let has_no_words = sampled.word.is_none() && sampled.look != Look::Codes;
        let is_code = is_code(text.as_bytes());
        if header.any(|own| own.trim().eq_ignore_ascii_case(text)) {
            Err(format!(
                "{shown} is the name of a column. To compare two columns, use `brc-coord sql`; {quote}"
            ))
        } else if text.eq_ignore_ascii_case("null") {
            Err(format!(
                "{shown} may mean a missing value. To find those, use IS NULL in `brc-coord sql`; {quote}"
            ))
        } else if filter.time().is_some()
            && !sampled.has_times
            && (is_ordering || sampled.look != Look::Words)
        {
            Err(format!(
                "{name} holds no times in a known form; give --time-format, as a pattern such as '%b %d %Y', or as epoch or epoch-ms; {quote}"
            ))
        } else if is_code
            && sampled.look == Look::Numbers
            && (is_ordering || !sampled.oddities.leading_zeros)
        {
            Err(format!(
                "{shown} may be a number or a code. If a number is meant, leave out its leading zeros; {quote}"
            ))
        } else if is_code && !is_ordering {
            Ok(())
        } else if is_amount(text.as_bytes())
            && !is_code
            && (is_ordering || has_no_words || sampled.look == Look::Numbers)
        {
            Err(format!(
                "{shown} is not a number as {name} writes them. Write a number as 1234.5, and for a list use IN in `brc-coord sql`; {quote}"
            ))
        } else if is_ordering {
            let cells = self.read(column, Type::Text)?;
            self.check_order(&cells)
        } else if sampled.look == Look::Numbers
            && has_no_words
            && text.contains(|letter: char| letter.is_ascii_digit())
        {
            Err(format!("{name} holds numbers, and {shown} is none; {quote}"))
        } else {
            Ok(())
        }
    }
}
