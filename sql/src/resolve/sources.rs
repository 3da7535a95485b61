//! Turns `FROM` into relations, and into the columns that names and `*` may stand for.

use std::rc::Rc;

use brc_common::plan::Given;
use brc_common::question::Survey;
use brc_common::text::excerpt;

use super::scope::{Aliases, Columns, NameContext, Scope, ScopeTable};
use super::{Resolved, Resolver};
use crate::Result;
use crate::catalog::{Setting, Table};
use crate::query::{Entry, Kept, Origin, Query, Star};
use crate::select::{Relation, Rows, Select};
use crate::term::{Form, Step, Term};

/// The options of `read_csv` that give columns their types.
const TYPES: [&str; 4] = ["columns", "types", "dtypes", "column_types"];
const TIME_FORMATS: [&str; 4] =
    ["dateformat", "timestampformat", "date_format", "timestamp_format"];

/// Whether a table's options change how its cells are read: types, time formats or spellings of `NULL`.
pub fn declares_cells(table: &Table) -> bool {
    table
        .option(&TYPES)
        .or(table.option(&TIME_FORMATS))
        .or(table.option(&["all_varchar", "nullstr"]))
        .is_some()
}

impl Resolver<'_> {
    pub(super) fn survey(&mut self, table: &Table) -> Result<&Survey> {
        let index =
            self.surveys.iter().position(|own| own.0 == *table).unwrap_or(self.surveys.len());
        if index == self.surveys.len() {
            self.surveys.push((table.clone(), self.catalog.survey(table)?));
        }
        Ok(&self.surveys[index].1)
    }

    pub(super) fn names_of(&mut self, source: &ScopeTable) -> Result<Vec<String>> {
        let table = match &source.columns {
            Columns::Listed(all) => return Ok(all.iter().map(|own| own.0.clone()).collect()),
            Columns::OfFiles(_, table) => table,
        };
        let mut names = match table.option(&["columns"]) {
            Some(declared) => declared.texts(),
            None => self.survey(table)?.names.clone(),
        };
        names.extend(
            (table.option(&["filename"]).and_then(Setting::truth) == Some(true))
                .then(|| "filename".into()),
        );
        Ok(names)
    }

    /// A column of some files, as their options declare it.
    pub(super) fn field(&mut self, id: usize, table: &Table, steps: &[Step]) -> Result<Term> {
        let mut term = Term::from(Form::Field(id, steps.into()));
        let Some(name) = term.name().map(str::to_owned) else { return Ok(term) };
        let declared = match table.option(&TYPES) {
            Some(Setting::Pairs(pairs)) => pairs
                .iter()
                .find(|own| own.0.eq_ignore_ascii_case(&name))
                .map(|own| own.1.to_uppercase()),
            Some(types) => self
                .survey(table)?
                .names
                .iter()
                .zip(types.texts())
                .find(|own| own.0.eq_ignore_ascii_case(&name))
                .map(|own| own.1.to_uppercase()),
            None => None,
        };
        let is_text = table.option(&["all_varchar"]).and_then(Setting::truth) == Some(true);
        // What is nested stays as it is, so that paths still lead into it.
        let is_flat =
            |of: &String| !["STRUCT", "MAP", "JSON", "["].iter().any(|part| of.contains(part));
        let declared = declared.or(is_text.then(|| "TEXT".into())).filter(is_flat);
        let written = Term::of("as written", [term.clone()]);
        if declared.as_ref().is_some_and(|of| ["TEXT", "VARCHAR", "STRING"].contains(&of.as_str()))
        {
            term = written.clone();
        } else if declared.is_none() && table.option(&TIME_FORMATS).is_some() {
            term = Term::of("time if sampled", [term]);
        }
        let markers = table.option(&["nullstr"]).map(Setting::texts).unwrap_or_default();
        for marker in markers.iter().filter(|own| !own.is_empty()) {
            let is_marker = Term::of("=", [written.clone(), Term::string(marker)]);
            term = Term::of("if", [is_marker, Term::null(), term]);
        }
        Ok(declared
            .into_iter()
            .fold(term, |term, of| Term::of("cast to", [term, Term::string(&of)])))
    }

    /// Gives `select` its relations, and the conditions of its inner joins as filters.
    pub(super) fn sources<'a>(
        &mut self,
        from: &[Entry],
        outer: Option<&'a Scope<'a>>,
        select: &mut Select,
    ) -> Result<Scope<'a>> {
        let mut scope = Scope { sources: Vec::new(), outer };
        for (index, entry) in from.iter().enumerate() {
            let is_optional = entry.kept == Kept::Left
                || from.get(index + 1).is_some_and(|next| next.kept == Kept::Right);
            let mut source = self.source(entry, &scope, is_optional, select)?;
            let mut tests = self.merge_columns(entry, &mut scope.sources, &mut source)?;
            scope.sources.push(source);
            let place = NameContext { scope: &scope, aliases: &Aliases::default(), grouped: None };
            tests.extend(
                entry
                    .on
                    .as_ref()
                    .map(|test| self.resolved(test, place))
                    .transpose()?
                    .into_iter()
                    .flat_map(Term::into_conjuncts),
            );
            if entry.kept == Kept::Right {
                select.relations.rotate_left(1);
                scope.sources[0].record = None;
            }
            match select.relations.last_mut().filter(|_| entry.kept != Kept::Neither) {
                Some(last) => (last.is_optional, last.on) = (true, tests),
                None => select.add_filters(tests),
            }
        }
        Ok(scope)
    }

    /// Resolves one table of `FROM`. An optional one (the nullable side of an outer join) becomes exactly one relation.
    fn source(
        &mut self,
        entry: &Entry,
        scope: &Scope,
        is_optional: bool,
        select: &mut Select,
    ) -> Result<ScopeTable> {
        let (columns, record) = match &entry.origin {
            Origin::Files(table) => {
                let id = self.new_id()?;
                select.relations.push(Relation::new(id, Rows::Files(table.clone(), None)));
                (Columns::OfFiles(id, table.clone()), Some(Form::Given(id, Given::Record).into()))
            }
            Origin::Elements(list) => {
                let list = self.resolved(
                    list,
                    NameContext { scope, aliases: &Aliases::default(), grouped: None },
                )?;
                let element = self.elements(list, select)?;
                (Columns::Listed(vec![("unnest".into(), element)]), None)
            }
            Origin::Queries(parts) => self.subqueries(parts, is_optional, select)?,
        };
        let mut source =
            ScopeTable { alias: entry.alias.clone(), columns, merged: Vec::new(), record };
        if !entry.names.is_empty() {
            let mut all = self.all_columns(&source)?;
            if entry.names.len() > all.len() {
                return Err(format!(
                    "{} names are given to a table of {} columns",
                    entry.names.len(),
                    all.len()
                ));
            }
            all.iter_mut().zip(&entry.names).for_each(|(column, name)| column.0.clone_from(name));
            source.columns = Columns::Listed(all);
        }
        Ok(source)
    }

    /// Joins the elements of a list, and returns the term for each.
    pub(super) fn elements(&mut self, list: Term, select: &mut Select) -> Result<Term> {
        if select.relations.is_empty() {
            select.relations.push(Relation::new(self.new_id()?, Rows::Nothing));
        }
        let id = self.new_id()?;
        select.relations.push(Relation::new(id, Rows::Elements(list)));
        Ok(Form::Item(id, 0).into())
    }

    fn subqueries(
        &mut self,
        parts: &[Rc<Query>],
        is_optional: bool,
        select: &mut Select,
    ) -> Result<(Columns, Option<Term>)> {
        let all: Vec<Resolved> =
            parts.iter().map(|part| self.query(part, None)).collect::<Result<_>>()?;
        let (names, count) =
            (all[0].names.clone(), all.iter().map(|own| own.select.items.len()).min().unwrap_or(0));
        if let Some(other) = all.iter().find(|own| own.names.len() != names.len()) {
            return Err(format!(
                "the parts of a UNION must have as many columns, and these have {} and {}",
                names.len(),
                other.names.len()
            ));
        }
        let mut parts: Vec<Select> = all.into_iter().map(|own| own.select).collect();
        let mut terms: Vec<Term> = match &mut parts[..] {
            // An optional subquery is not merged: for a row with no partner, even its constants must be `NULL`.
            [only] if only.is_plain() && !is_optional => {
                select.relations.append(&mut only.relations);
                select.add_filters(only.filter.take());
                only.items.drain(..).map(|(term, _)| term).collect()
            }
            _ => {
                let id = self.new_id()?;
                parts.iter_mut().for_each(|part| part.items.truncate(count));
                select.relations.push(Relation::new(id, Rows::Selects(parts)));
                (0..count).map(|item| Form::Item(id, item).into()).collect()
            }
        };
        let record = terms.split_off(names.len()).pop();
        Ok((Columns::Listed(names.into_iter().zip(terms).collect()), record))
    }

    /// Returns the equalities that `USING` or `NATURAL` stands for.
    fn merge_columns(
        &mut self,
        entry: &Entry,
        earlier: &mut [ScopeTable],
        new: &mut ScopeTable,
    ) -> Result<Vec<Term>> {
        let mut tests = Vec::new();
        for name in entry.using.clone().map_or_else(|| self.names_of(new), Ok)? {
            let steps = [Step::Name(name.clone())];
            let left = self.shared_column(earlier, &steps, entry.using.is_some())?;
            let (left, right) = match (left, self.column_of(new, &steps, true)?) {
                (Some(left), Some(right)) => (left, right),
                _ if entry.using.is_none() => continue,
                _ => {
                    return Err(format!(
                        "USING needs the column {} on both sides",
                        excerpt(name.as_bytes())
                    ));
                }
            };
            if entry.kept == Kept::Right {
                earlier[0].merged.push((name.clone(), Some(right.clone())));
            }
            new.merged.push((name, None));
            tests.push(Term::of("=", [left, right]));
        }
        Ok(tests)
    }

    fn all_columns(&mut self, source: &ScopeTable) -> Result<Vec<(String, Term)>> {
        match &source.columns {
            Columns::Listed(all) => {
                all.iter().map(|(name, term)| Ok((name.clone(), self.copy(term)?))).collect()
            }
            Columns::OfFiles(id, table) => {
                let names = self.names_of(source)?.into_iter();
                names
                    .map(|name| Ok((name.clone(), self.field(*id, table, &[Step::Name(name)])?)))
                    .collect()
            }
        }
    }

    /// The columns that a star stands for.
    pub(super) fn expand(
        &mut self,
        star: &Star,
        place: NameContext,
        select: &mut Select,
    ) -> Result<Vec<(String, Term)>> {
        let sources: Vec<_> = place
            .scope
            .sources
            .iter()
            .filter(|own| star.table.as_ref().is_none_or(|name| own.is_named(name)))
            .collect();
        if sources.is_empty() {
            return Err(star.table.as_ref().map_or("* needs a FROM".into(), |name| {
                format!("there is no table {name} for {name}.*")
            }));
        }
        let mut all = Vec::new();
        let mut unused: Vec<_> = star
            .excluded
            .iter()
            .map(|own| &own.1)
            .chain(star.replaced.iter().map(|own| &own.0))
            .collect();
        for source in sources {
            for (name, term) in self.all_columns(source)? {
                let is_it = |other: &String| other.eq_ignore_ascii_case(&name);
                unused.retain(|own| !is_it(own));
                let term = match (
                    star.replaced.iter().find(|own| is_it(&own.0)),
                    source.merged(&name).filter(|_| star.table.is_none()),
                ) {
                    (_, Some(None)) => continue,
                    (Some((_, other)), _) => self.resolved(other, place)?,
                    (None, merged) => merged.flatten().cloned().unwrap_or(term),
                };
                if !star.excluded.iter().any(|(table, own)| {
                    is_it(own) && table.as_ref().is_none_or(|table| source.is_named(table))
                }) {
                    all.push((name, term));
                }
            }
            if let Columns::OfFiles(id, table) = &source.columns
                && (self.shows_all || select.is_distinct)
                && table.option(&["columns"]).is_none()
                && self.survey(table)?.is_open
                && let Some(own) = select.relations.iter_mut().find(|own| own.id == *id)
            {
                own.rows = Rows::Files(table.clone(), Some(self.names_of(source)?));
            }
        }
        unused.first().map_or(Ok(all), |name| {
            Err(format!("* has no column {} to exclude or replace", excerpt(name.as_bytes())))
        })
    }
}
