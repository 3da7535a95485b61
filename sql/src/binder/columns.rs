//! Finds what a name stands for: a column, or an alias.

use std::collections::HashMap;

use brc_common::plan::Expr;
use brc_common::question::Wanted;
use brc_common::scalar::Type;

use super::{Binder, Openness, Scope, Typed};
use crate::Result;
use crate::term::Step;

impl Binder<'_> {
    pub(super) fn path(&mut self, steps: &[Step], scope: Scope) -> Result<Typed> {
        let items = &self.statement.items[..scope.aliases];
        let aliased = match steps {
            [Step::Name(text)] => items.iter().position(|(_, alias)| {
                alias.as_ref().is_some_and(|alias| alias.eq_ignore_ascii_case(text))
            }),
            _ => None,
        };
        let Some(item) = aliased else { return Ok(self.column(steps, false)) };
        let (term, of_item) =
            (&items[item].0, Scope { aliases: item, prefers_aliases: false, ..scope });
        if scope.prefers_aliases {
            return self.bind(term, of_item);
        }
        // Only the files can say whether they have a column of that name.
        let column = self.column(steps, true);
        let Openness::Column(index) = column.openness else { return Ok(column) };
        self.wanted[index].is_open |= self.wanted[index].is_optional;
        match self.sampled {
            Some(sampled) if self.wanted[index].is_optional && !sampled[index].is_present => {
                self.bind(term, of_item)
            }
            Some(_) => Ok(column),
            None => {
                if let Ok(Typed { openness: Openness::Column(own), .. }) = self.bind(term, of_item)
                {
                    self.wanted[own].is_open = true;
                }
                Ok(column)
            }
        }
    }

    fn column(&mut self, mut steps: &[Step], is_optional: bool) -> Typed {
        if let [Step::Name(text), rest @ ..] = steps
            && matches!(rest, [Step::Name(_), ..])
            && self
                .statement
                .qualifier
                .as_ref()
                .is_some_and(|table| table.eq_ignore_ascii_case(text))
        {
            steps = rest;
        }
        let written = |(index, step): (usize, &Step)| match step {
            Step::Name(text) => format!("{}{text}", if index == 0 { "" } else { "." }),
            Step::Index(index) => format!("[{index}]"),
        };
        let name: String = steps.iter().enumerate().map(written).collect();
        let known = self.wanted.iter().position(|own| own.name == name);
        let index = known.unwrap_or(self.wanted.len());
        self.wanted.extend(known.is_none().then(|| Wanted {
            name,
            is_optional,
            ..Wanted::default()
        }));
        self.wanted[index].is_optional &= is_optional;
        // Only the files can say whether `k` and `K` are one column.
        let is_same = |other: &usize| {
            self.names[*other] == self.names[index]
                && self.wanted[*other].name.eq_ignore_ascii_case(&self.wanted[index].name)
        };
        let index = (0..index.min(self.names.len())).find(is_same).unwrap_or(index);
        Typed { openness: Openness::Column(index), ..Typed::new(Expr::Cell(index), Type::Text) }
    }

    /// Names that differ only in case may be one column, so each is sampled for the uses of all.
    pub fn into_wanted(mut self) -> Vec<Wanted> {
        let mut firsts = HashMap::new();
        for index in 0..self.wanted.len() {
            let first =
                *firsts.entry(self.wanted[index].name.to_ascii_lowercase()).or_insert(index);
            let Wanted { is_open, is_time, is_number, .. } = self.wanted[index];
            self.wanted[first].is_open |= is_open || (first != index && (is_time || is_number));
        }
        self.wanted
    }
}
