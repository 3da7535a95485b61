//! Finds what a name stands for: a column, or an alias.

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
            [Step::Name { text, .. }] => items.iter().position(|(_, alias)| {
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
        if let [Step::Name { text, .. }, rest @ ..] = steps
            && matches!(rest, [Step::Name { .. }, ..])
            && self
                .statement
                .qualifier
                .as_ref()
                .is_some_and(|table| table.eq_ignore_ascii_case(text))
        {
            steps = rest;
        }
        let written = |(index, step): (usize, &Step)| match step {
            Step::Name { text, .. } => format!("{}{text}", if index == 0 { "" } else { "." }),
            Step::Index(index) => format!("[{index}]"),
        };
        let name: String = steps.iter().enumerate().map(written).collect();
        let is_exact = steps.iter().any(|step| matches!(step, Step::Name { is_quoted: true, .. }));
        let loosely =
            || self.wanted.iter().position(|own| !is_exact && own.name.eq_ignore_ascii_case(&name));
        let known = self.wanted.iter().position(|own| own.name == name).or_else(loosely);
        let index = known.unwrap_or(self.wanted.len());
        self.wanted.extend(known.is_none().then(|| Wanted {
            name,
            is_optional,
            ..Wanted::default()
        }));
        self.wanted[index].is_optional &= is_optional;
        Typed { openness: Openness::Column(index), ..Typed::new(Expr::Cell(index), Type::Text) }
    }
}
