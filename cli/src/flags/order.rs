//! The flags that say which rows are printed, and in which order.

use brc_common::plan::{Order, Plan};
use brc_common::question::Columns;
use brc_common::text::excerpt;
use brc_proto::v1::Label;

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
        let keys = (0..plan.keys.len()).map(|key| (key, self.desc && sort.is_none()));
        let all = per
            .iter()
            .map(|&key| (key, false))
            .chain(sort.map(|column| (column, self.desc)))
            .chain(keys);
        let by = all
            .map(|(column, is_descending)| plan.outputs[column].criterion(is_descending))
            .collect();
        Ok(Order { by, is_utf16, limit: self.limit, per: per.len(), ..Order::default() })
    }
}
