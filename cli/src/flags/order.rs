//! The flags that say which rows are printed, and in which order.

use brc_common::plan::{Criterion, Expr, Order, Plan};
use brc_common::question::Columns;
use brc_common::scalar::Type;
use brc_common::text::excerpt;
use brc_proto::v1::Label;
use brc_sql::ranks_of_key;

use crate::error::{Error, Result};
use crate::messages;
use crate::units::parse_count;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Order")]
pub struct OrderFlags {
    /// Sort by this output column, and ties by key [default: by key]
    #[arg(long, value_name = "COL")]
    sort: Option<String>,
    /// Sort from the greatest down
    #[arg(long)]
    desc: bool,
    /// Print only the first N groups
    #[arg(long, value_name = "N", value_parser = parse_count)]
    limit: Option<u64>,
    /// Apply --limit within each value of these key columns, and print in their order
    #[arg(long, value_name = "COLS")]
    per: Vec<String>,
}

impl OrderFlags {
    pub fn save(&self, label: &mut Label) {
        let Self { sort, desc, limit, per } = self.clone();
        (label.sort, label.desc, label.limit, label.per) = (sort, desc, limit, per);
    }

    /// With a state's flags for those that were not given. `--sort` has a direction of its own.
    pub fn or_saved(&self, label: &Label) -> Self {
        Self {
            sort: self.sort.clone().or(label.sort.clone()),
            desc: self.desc || (label.desc && self.sort.is_none()),
            limit: self.limit.or(label.limit),
            per: if self.per.is_empty() { &label.per } else { &self.per }.clone(),
        }
    }

    /// The order of a statement, after any `--sort`.
    pub fn before_statement(&self, plan: &Plan) -> Result<Order> {
        if !self.per.is_empty() || (self.desc && self.sort.is_none()) {
            return Err(Error::Usage(
                "the result of a statement takes no --per, and --desc only with --sort".into(),
            ));
        }
        let (sorted, mut order) =
            (self.order(&Plan { keys: Vec::new(), ..plan.clone() }, false)?, plan.order.clone());
        order.by.splice(..0, sorted.by);
        Ok(Order { limit: self.limit.or(order.limit), ..order })
    }

    /// For a plan whose first outputs are its keys.
    pub fn order(&self, plan: &Plan, is_utf16: bool) -> Result<Order> {
        let columns =
            Columns::named(plan.outputs.iter().map(|output| output.name.clone()).collect());
        let explain = |flag: &str, miss| {
            Error::Usage(format!(
                "{flag}: {}; the output has {}",
                messages::miss(&miss),
                messages::numbered(columns.header())
            ))
        };
        let per: Vec<_> = self
            .per
            .iter()
            .map(|list| columns.find_keys(list))
            .collect::<Result<_, _>>()
            .map_err(|miss| explain("--per", miss))?;
        let per: Vec<usize> = per.into_iter().flatten().map(|key| key.column.index).collect();
        if let Some(&other) = per.iter().find(|&&column| column >= plan.keys.len()) {
            return Err(Error::Usage(format!(
                "--per: {} is no key; give columns of -g",
                excerpt(columns.name(other).as_bytes())
            )));
        }
        let sort = self
            .sort
            .as_deref()
            .map(|name| columns.find_one(name))
            .transpose()
            .map_err(|miss| explain("--sort", miss))?;
        // A key that decides which rows are printed, or that is sorted by, must not be ordered as text by mistake.
        let is_by_keys = sort.is_none() && (self.desc || self.limit.is_some()) && !is_utf16;
        let mut by: Vec<_> = per.iter().map(|&key| plan.outputs[key].criterion(false)).collect();
        if let Some(column) = sort {
            by.extend(criteria(plan, column, self.desc, !is_utf16)?);
        }
        for key in 0..plan.keys.len() {
            by.extend(criteria(plan, key, self.desc && sort.is_none(), is_by_keys)?);
        }
        Ok(Order { by, is_utf16, limit: self.limit, per: per.len(), ..Order::default() })
    }
}

/// Those of an output column. With `by_value`, a cell that is printed as it is written goes by the number or the time that it spells.
fn criteria(
    plan: &Plan,
    column: usize,
    is_descending: bool,
    by_value: bool,
) -> Result<Vec<Criterion>> {
    let own = plan.outputs[column].criterion(is_descending);
    let written = match own.expr {
        Expr::Key(key) => plan.keys.get(key).filter(|key| matches!(key, Expr::Cell(_))),
        Expr::Call(call) if own.of == Type::Name => {
            plan.calls[call].argument.map(|index| &plan.arguments[index])
        }
        _ => None,
    };
    if let Some(read) = written.and_then(Expr::column).filter(|_| by_value)
        && let Some(sampled) = plan.settled.get(read)
    {
        let ranks = ranks_of_key(own.expr.clone(), own.of, &plan.columns[read], sampled)
            .map_err(Error::Usage)?;
        return Ok(ranks.into_iter().map(|(expr, of)| Criterion { expr, of, ..own }).collect());
    }
    Ok(vec![own])
}
