//! Finds the column or the alias that a path stands for.

use brc_common::plan::Given;
use brc_common::text::excerpt;

use super::Resolver;
use super::scope::{Columns, NameContext, Scope, ScopeTable};
use crate::Result;
use crate::term::{Form, Step, Term, written};

pub fn may_be_line_number(steps: &[Step]) -> bool {
    matches!(steps.last(), Some(Step::Name(name)) if name.eq_ignore_ascii_case("line_number"))
}

/// DuckDB's name for a column that has none, such as `column0`, as brc's: `c1`.
pub fn numbered_name(steps: &[Step]) -> Option<String> {
    let Some(Step::Name(name)) = steps.last() else { return None };
    let index: u16 = name.to_lowercase().strip_prefix("column")?.parse().ok()?;
    Some(format!("c{}", u32::from(index) + 1))
}

impl Resolver<'_> {
    pub(super) fn resolved(&mut self, term: &Term, place: NameContext) -> Result<Term> {
        let mut term = term.clone();
        self.resolve_in_place(&mut term, place).map(|()| term)
    }

    fn resolve_in_place(&mut self, term: &mut Term, place: NameContext) -> Result<()> {
        let place =
            NameContext { grouped: place.grouped.filter(|_| !term.is_aggregate()), ..place };
        match &mut term.form {
            Form::Path(steps) => term.form = self.path(steps, place)?.form,
            Form::Call(call) if call.name == "now" => {
                let seconds = Term::of(
                    "/",
                    [Term::number(&self.catalog.now()?.to_string()), Term::number("1000000")],
                );
                term.form = Term::of("to_timestamp", [seconds]).form;
            }
            Form::Call(call) => {
                call.parts_mut().try_for_each(|part| self.resolve_in_place(part, place))?;
                self.run_subquery(call, place.scope)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn path(
        &mut self,
        steps: &[Step],
        NameContext { scope, aliases, grouped }: NameContext,
    ) -> Result<Term> {
        let [Step::Name(first), rest @ ..] = steps else {
            unreachable!("a path starts with a name")
        };
        let alias = aliases.given(first);
        if let Some(term) = alias
            .filter(|_| rest.is_empty() && grouped.is_some_and(|select| !select.groups_by(first)))
        {
            return self.copy(term);
        }
        let is_sure = alias.is_none() && scope.outer.is_none();
        if let Some(term) = self.column_in(scope, steps, is_sure)? {
            return Ok(term);
        } else if let Some(term) = alias {
            return Ok(within(self.copy(term)?, rest));
        }
        for outer in std::iter::successors(scope.outer, |own| own.outer) {
            if let Some(term) = self.column_in(outer, steps, false)? {
                return Ok(term);
            }
        }
        // Paths give columns too, and a log may have more names than its first lines show.
        let mut files =
            scope.sources.iter().filter(|own| matches!(own.columns, Columns::OfFiles(..)));
        if let (Some(only), None) = (files.next(), files.next()) {
            return self.column_of(only, steps, true)?.ok_or_else(String::new);
        }
        let mut names = Vec::new();
        for source in &scope.sources {
            names.extend(self.names_of(source)?.iter().map(|own| excerpt(own.as_bytes())));
        }
        let others = if names.is_empty() {
            "the query has no FROM".into()
        } else {
            format!("the columns are {}", names[..names.len().min(40)].join(", "))
        };
        Err(format!("there is no column {}; {others}", excerpt(written(steps).as_bytes())))
    }

    /// With `is_sure`, the name can mean nothing outside the scope.
    fn column_in(&mut self, scope: &Scope, steps: &[Step], is_sure: bool) -> Result<Option<Term>> {
        if let [Step::Name(table), rest @ ..] = steps
            && matches!(rest, [Step::Name(_), ..])
        {
            let mut named = scope.sources.iter().filter(|own| own.is_named(table));
            match (named.next(), named.next()) {
                (Some(_), Some(_)) => {
                    return Err(format!("two tables are named {table}; give each an alias"));
                }
                (Some(source), None) => {
                    if let Some(term) = self.column_of(source, rest, true)? {
                        return Ok(Some(term));
                    }
                }
                _ => {}
            }
        }
        self.shared_column(&scope.sources, steps, is_sure)
    }

    /// The column that a name without a table stands for.
    pub(super) fn shared_column(
        &mut self,
        sources: &[ScopeTable],
        steps: &[Step],
        is_sure: bool,
    ) -> Result<Option<Term>> {
        let ([Step::Name(first), rest @ ..], mut found) = (steps, Vec::new()) else {
            return Ok(None);
        };
        for source in sources {
            found.extend(match source.merged(first) {
                Some(merged) => merged.map(|term| within(term.clone(), rest)),
                None => self.column_of(source, steps, is_sure && sources.len() == 1)?,
            });
        }
        if found.len() > 1 {
            return Err(format!(
                "several tables have a column {}; put its table before it, as in t.{first}",
                excerpt(first.as_bytes())
            ));
        }
        Ok(found.pop())
    }

    /// The column of one table that a path names. With `is_sure`, files are assumed to have it; opening them checks
    /// that.
    pub(super) fn column_of(
        &mut self,
        source: &ScopeTable,
        steps: &[Step],
        is_sure: bool,
    ) -> Result<Option<Term>> {
        let [Step::Name(first), rest @ ..] = steps else { return Ok(None) };
        if let Some(numbered) = numbered_name(steps).filter(|_| rest.is_empty()) {
            let names = self.names_of(source)?;
            if names.contains(&numbered) && !names.iter().any(|own| own.eq_ignore_ascii_case(first))
            {
                return self.column_of(source, &[Step::Name(numbered)], true);
            }
        }
        let (id, table) = match &source.columns {
            Columns::OfFiles(id, table) => (*id, table),
            Columns::Listed(all) => {
                let found = all
                    .iter()
                    .find(|own| own.0 == *first)
                    .or_else(|| all.iter().find(|own| own.0.eq_ignore_ascii_case(first)));
                return found.map(|(_, term)| Ok(within(self.copy(term)?, rest))).transpose();
            }
        };
        let is_line = rest.is_empty() && may_be_line_number(steps);
        if !is_sure || is_line {
            let (whole, survey) = (written(steps), self.survey(table)?);
            let is_it = |name: &String| {
                [first, &whole].iter().any(|own| {
                    *own == name || (!survey.is_open && own.to_lowercase() == name.to_lowercase())
                })
            };
            if !survey.names.iter().any(is_it) {
                return Ok(is_line.then(|| Form::Given(id, Given::Line).into()));
            }
        }
        self.field(id, table, steps).map(Some)
    }
}

/// What lies within a value.
fn within(term: Term, steps: &[Step]) -> Term {
    steps.iter().fold(term, |term, step| match (term.form, step) {
        (Form::Field(id, steps), step) => {
            Form::Field(id, [steps, vec![step.clone()]].concat()).into()
        }
        (form, Step::Name(name)) => Term::of("member of", [form.into(), Term::string(name)]),
        (form, &Step::Index(index)) => {
            Term::of("list_extract", [form.into(), Term::position(index as usize)])
        }
    })
}
