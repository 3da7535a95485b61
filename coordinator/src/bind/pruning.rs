//! Finds the files that need not be opened, as no row of theirs can pass a filter on their path.

use std::path::Path;

use brc_common::question::{Columns, Filter, Question, path_columns};
use brc_common::time::{TimeFormat, TimeUnit};
use brc_common::{Layout, NumberFormat};

pub struct Pruner<'a> {
    pub question: &'a Question,
    /// How they are written where nothing is detected.
    pub numbers: &'a NumberFormat,
}

impl Pruner<'_> {
    /// `first` is the layout of the first file, which shows the columns that come from paths.
    pub fn rules_out(&self, first: &Layout, file: &Path) -> bool {
        let (conditions, cells) = (&self.question.conditions, path_columns(file));
        let places = first.places.len() - conditions.len()..;
        places.zip(conditions).filter(|&(place, _)| first.constant(place).is_some()).any(
            |(place, condition)| {
                let name = &first.places[place].name;
                let filter = condition.select(&Columns::named(vec![name.clone()])).ok();
                let cell = cells.iter().find(|(own, _)| own == name);
                filter.zip(cell).is_some_and(|(filter, (_, cell))| self.fails(&filter, cell))
            },
        )
    }

    /// What a filter means is settled later, from all files. So the cell must fail it in every meaning.
    fn fails(&self, filter: &Filter, cell: &[u8]) -> bool {
        let Question { time_format, zone, spelling, .. } = self.question;
        let number = filter.number(self.numbers);
        let plainly = match &number {
            Some(number) => NumberFormat::plain(cell).map(|own| own.cmp(number)),
            // It may turn out to be a number with a decimal comma.
            None if filter.operand.contains(',') && !filter.is_quoted => None,
            None => spelling.compare(cell, &spelling.plain(&filter.operand)),
        };
        let fails = |order| !filter.comparison.accepts(order);
        let fails_as_time = filter.time().is_none_or(|operand| {
            let formats = time_format.iter().chain([&TimeFormat::Usual(None)]);
            let times: Vec<_> =
                formats.filter_map(|format| format.moment(cell, TimeUnit::Year).ok()).collect();
            let operand = operand.instant(zone.as_ref());
            (number.is_some() || !times.is_empty())
                && times.iter().all(|time| fails(time.instant(zone.as_ref()).cmp(&operand)))
        });
        plainly.is_some_and(fails) && fails_as_time
    }
}
