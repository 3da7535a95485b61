//! Follows a statement, if its answer only needs each new row once.

use brc_common::plan::Source;
use brc_coordinator::Stages;

use super::super::following::Follower;
use super::super::scanning::{Prepared, Scanning};
use super::asked::Asked;
use super::catalog::{Files, Runner};
use crate::error::{Error, Result};
use crate::output::Format;

pub fn follow(asked: &Asked, scanning: Scanning) -> Result<()> {
    let [table] = &asked.statement.tables[..] else {
        return Err(asked.cannot_be_kept(if asked.statement.tables.is_empty() {
            "reads no files"
        } else {
            "reads several tables"
        }));
    };
    let (output, has_state) = (&asked.args.scanning.answering.output, scanning.is_saved());
    if asked.statement.has_groups() {
        return Follower::start(scanning, asked.tables.find(table).0)?
            .follow_groups(|scanning| prepare_groups(asked, scanning));
    } else if has_state {
        return Err(Error::Usage("--state keeps groups, and this statement has none".into()));
    }
    let format = if output.is_format_open() { Format::Csv } else { asked.format };
    if !format.can_stream() {
        return Err(Error::Usage(
            "rows that are followed need a format that can go on: csv, tsv, jsonl or raw".into(),
        ));
    }
    Follower::start(scanning, asked.tables.find(table).0)?.follow_rows(|stages, options| {
        let mut files = Files::new(asked, options, Runner::Stages(stages));
        let stage = match files.plan() {
            _ if files.lacks_columns() => return Ok(None),
            stage => stage?,
        };
        let reason = match &stage.source {
            _ if !stage.lookups.is_empty() => "has a join",
            _ if stage.plan.window.is_some() => {
                "has a window over rows, whose values later rows may change"
            }
            _ if !stage.plan.order.by.is_empty() => "orders rows, which later ones may come before",
            Source::Files(_) if Stages::can_stream(&stage) => "",
            _ => "takes its rows through a UNION, a window or an ordered subquery",
        };
        if !reason.is_empty() {
            return Err(asked.cannot_be_kept(reason));
        }
        let report = asked.report(format, &stage.plan)?;
        Ok(Some((files.hand_over(stage)?, report)))
    })
}

/// Plans a grouping, and refuses it if its rows depend on `now()`, as `WHERE time > now() - ...` does.
/// That shows when a plan made for an earlier time treats rows differently. `HAVING` may use `now()`.
fn prepare_groups(asked: &Asked, scanning: &Scanning) -> Result<Prepared> {
    const YEARS: std::time::Duration = std::time::Duration::from_secs(1000 * 86_400 + 3_661);
    let files = || Files::new(asked, scanning.options, Runner::OneScan(scanning));
    let prepared = files().prepare()?;
    if prepared.reads_clock && !crate::console::repeats::is_renewing() {
        let mut earlier = files();
        earlier.started -= YEARS;
        if !earlier.prepare()?.planned.plan.of_rows().eq(prepared.planned.plan.of_rows()) {
            let example = "SELECT time_bucket(INTERVAL 1 MINUTE, time) AS bucket, count(*) GROUP BY ALL ORDER BY bucket DESC LIMIT 5";
            return Err(Error::Usage(format!(
                "this statement cannot be followed: as now() moves on, rows would have to be taken back out of their groups. \
                 Group by time instead, and list the last few buckets:\n  {}",
                brc_sql::by_time_buckets(&asked.args.statement).as_deref().unwrap_or(example)
            )));
        }
    }
    Ok(prepared)
}
