//! Makes a stage of each resolved select. Offers go up from the files, and then demands come down from the result.

use brc_common::plan::{Decimals, Expr, Given, Held, Lookup, Operator, Source, Stage};
use brc_common::question::{Found, Question, Wanted};

use crate::Result;
use crate::binder::{Binder, Demands, Offer, Read};
use crate::catalog::Catalog;
use crate::planning::guessed_day_orders;
use crate::select::{Rows, Select};
use crate::term::{ValueType, Values};

/// A select whose files are open.
pub struct Node {
    select: Select,
    /// What its files are known by, if it scans any.
    files: Option<usize>,
    question: Question,
    found: Found,
    /// For each relation, the selects that it reads, and what those offer.
    parts: Vec<Vec<Node>>,
    offers: Vec<Vec<Offer>>,
}

impl Node {
    pub fn open(mut select: Select, catalog: &mut dyn Catalog) -> Result<Self> {
        let (mut parts, mut offers) = (Vec::new(), Vec::new());
        for relation in &mut select.relations {
            let selects = if let Rows::Selects(own) = &mut relation.rows {
                std::mem::take(own)
            } else {
                Vec::new()
            };
            let nodes: Vec<Self> =
                selects.into_iter().map(|own| Self::open(own, catalog)).collect::<Result<_>>()?;
            let united = |all: Result<Vec<Offer>>, own: Result<Vec<Offer>>| {
                all?.into_iter().zip(own?).map(|(all, own)| all.united(own)).collect()
            };
            offers.push(
                nodes.iter().map(Self::own_offers).reduce(united).transpose()?.unwrap_or_default(),
            );
            parts.push(nodes);
        }
        let mut node = Self {
            select,
            files: None,
            question: catalog.question(),
            found: Found::default(),
            parts,
            offers,
        };
        if let Rows::Files(table, all) = &node.select.relations[0].rows {
            let mut wanted = node.select.wanted(node.question.zone.as_ref())?;
            let unused: Vec<_> = all
                .iter()
                .flatten()
                .filter(|&name| wanted.iter().all(|own| own.name != *name))
                .cloned()
                .collect();
            wanted.extend(unused.into_iter().map(|name| Wanted { name, ..Wanted::default() }));
            let opened = catalog.open(table, wanted)?;
            (node.files, node.question, node.found) =
                (Some(opened.number), opened.question, opened.found);
        }
        Ok(node)
    }

    fn binder(&self) -> Binder<'_> {
        Binder::new(&self.select, &self.question, &self.found).reading(&self.offers)
    }

    fn own_offers(&self) -> Result<Vec<Offer>> {
        self.select.offers(&mut self.binder())
    }

    /// Builds the stage. `demands` are what a later stage reads from it; without them, this is the final result.
    pub fn into_stage(self, demands: Option<&Demands>, catalog: &mut dyn Catalog) -> Result<Stage> {
        let mut binder = self.binder();
        let (mut plan, mut keys) = self.select.assemble(
            &mut binder,
            self.select.blank_plan(&self.question, &self.found),
            demands,
        )?;
        let mut asked = binder.link(&mut plan, &mut keys);
        if matches!(self.select.relations[0].rows, Rows::Files(_, Some(_))) {
            plan.filter = Some(Expr::Op(
                Operator::And,
                plan.filter.into_iter().chain([Expr::Given(Given::KnownNames)]).collect(),
            ));
        }
        plan.check()?;
        guessed_day_orders(&plan, &self.question).into_iter().for_each(|note| catalog.note(note));
        let ignores_order = match plan.yields_rows {
            true => {
                plan.window.is_none()
                    && !self.select.is_cut()
                    && demands.is_some_and(|own| own.ignores_order)
            }
            false => !plan.calls.iter().any(|call| call.function.follows_input()),
        };
        asked.iter_mut().for_each(|own| own.ignores_order = ignores_order);
        let mut all = self.parts.into_iter().zip(&asked).map(|(parts, asked)| {
            parts
                .into_iter()
                .map(|part| part.into_stage(Some(asked), catalog))
                .collect::<Result<Vec<_>>>()
        });
        let source = match (self.files, all.next().transpose()?) {
            (Some(number), _) => Source::Files(number),
            (None, Some(stages)) if !stages.is_empty() => Source::Results(stages),
            _ => Source::Nothing,
        };
        let mut lookups = Vec::new();
        for (stages, keys) in all.zip(keys) {
            lookups.extend(one_of(stages?).map(|stage| Lookup { stage, keys }));
        }
        Ok(Stage { plan, source, lookups })
    }

    /// Runs it, with each column as the type that it has by itself.
    pub fn into_values(self, catalog: &mut dyn Catalog) -> Result<Values> {
        let (offers, mut demands) = (self.own_offers()?, Demands::default());
        let mut columns = Vec::new();
        for (item, offer) in offers.iter().enumerate() {
            let of = offer.own_type();
            demands.reads.number_of((item, Read::As(of)));
            columns.push(ValueType {
                of,
                element: offer.element,
                is_rounded: offer.held == Held::Number(Decimals::Endless),
            });
        }
        let stage = self.into_stage(Some(&demands), catalog)?;
        Ok(Values { columns, rows: catalog.rows_of(stage)? })
    }
}

/// One stage that gives the rows of all `stages` in turn. `None` if there are no stages.
fn one_of(mut stages: Vec<Stage>) -> Option<Stage> {
    let [first, _, ..] = &stages[..] else { return stages.pop() };
    let mut plan = brc_common::plan::Plan {
        yields_rows: true,
        outputs: first.plan.outputs.clone(),
        ..Default::default()
    };
    for (column, output) in plan.outputs.iter_mut().enumerate() {
        output.expr =
            Expr::Given(Given::Cell { origin: 0, column, held: first.plan.held(&output.expr) });
    }
    Some(Stage { plan, source: Source::Results(stages), lookups: Vec::new() })
}
