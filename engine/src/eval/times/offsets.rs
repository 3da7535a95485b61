//! The offsets of a zone, which are looked up once for each period between two changes of its clocks.

use std::ops::Range;

use brc_common::time::Zone;

/// So many periods are remembered, which is some centuries of summers and winters.
const MOST_PERIODS: usize = 1024;

pub struct Offsets {
    zone: Zone,
    /// By seconds of UTC.
    absolute: Periods,
    /// By seconds of the zone's clocks.
    local: Periods,
}

#[derive(Clone, Default)]
struct Period {
    seconds: Range<i64>,
    offset: i64,
}

#[derive(Default)]
struct Periods {
    /// The period of the last lookup, which the next time is likely to be in too.
    last: Period,
    /// In order.
    known: Vec<Period>,
}

impl Offsets {
    pub fn new(zone: &Zone) -> Self {
        Self { zone: zone.clone(), absolute: Periods::default(), local: Periods::default() }
    }

    /// As [`Zone::offset_at`].
    #[inline(always)]
    pub fn at(&mut self, second: i64) -> i64 {
        if !self.absolute.last.seconds.contains(&second) {
            self.absolute.turn_to(second, &self.zone, Zone::period_at, Zone::offset_at);
        }
        self.absolute.last.offset
    }

    /// As [`Zone::offset_at_local`].
    #[inline(always)]
    pub fn at_local(&mut self, second: i64) -> i64 {
        if !self.local.last.seconds.contains(&second) {
            self.local.turn_to(second, &self.zone, local_period_at, Zone::offset_at_local);
        }
        self.local.last.offset
    }
}

impl Periods {
    #[inline(never)]
    fn turn_to(
        &mut self,
        second: i64,
        zone: &Zone,
        period_at: fn(&Zone, i64) -> Range<i64>,
        offset_at: fn(&Zone, i64) -> i64,
    ) {
        let after = self.known.partition_point(|period| period.seconds.start <= second);
        if let Some(period) = self.known[..after].last().filter(|own| own.seconds.contains(&second))
        {
            return self.last = period.clone();
        }
        let (seconds, offset) = (period_at(zone, second), offset_at(zone, second));
        // Changes that follow each other closely may overlap on the clocks. The offset then holds for this second only.
        let is_steady = seconds.contains(&second)
            && [seconds.start, seconds.end - 1].iter().all(|&end| offset_at(zone, end) == offset);
        self.last =
            Period { seconds: if is_steady { seconds } else { second..second + 1 }, offset };
        if is_steady && self.known.len() < MOST_PERIODS {
            self.known.insert(after, self.last.clone());
        }
    }
}

/// The times that the clocks skip or repeat at a change belong to the period before it.
fn local_period_at(zone: &Zone, second: i64) -> Range<i64> {
    let offset = zone.offset_at_local(second);
    let mut period = zone.period_at(second - offset);
    if zone.offset_at(second - offset) != offset {
        // The clocks skip this local time, as when summer time begins. Take the period before the jump.
        period = zone.period_at(period.start - 1);
    }
    let shown = |change: i64| change + zone.offset_at(change - 1).max(zone.offset_at(change));
    shown(period.start)..shown(period.end)
}

#[cfg(test)]
mod tests {
    use brc_common::time::calendar::{DAY, HOUR, SECONDS, days_of};
    use rand::rngs::SmallRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn offsets_are_those_of_the_zone_in_any_order_and_around_each_change() {
        let random = &mut SmallRng::seed_from_u64(1);
        let names = [
            "UTC",
            "Europe/Dublin",
            "America/Sao_Paulo",
            "Australia/Lord_Howe",
            "Pacific/Apia",
            "Africa/Casablanca",
        ];
        for name in names {
            let zone: Zone = name.parse().unwrap();
            let mut offsets = Offsets::new(&zone);
            for round in 0..1500 {
                let years = days_of(1880, 1, 1) * DAY..days_of(2100, 1, 1) * DAY;
                let second = random.random_range(if round % 10 == 0 { SECONDS } else { years });
                let change = zone.period_at(second).end + HOUR / 2 * random.random_range(-28..=28);
                for second in [second, change - 1, change, SECONDS.start, SECONDS.end - 1] {
                    assert_eq!(offsets.at(second), zone.offset_at(second), "{name} {second}");
                    assert_eq!(
                        offsets.at_local(second),
                        zone.offset_at_local(second),
                        "{name} {second}"
                    );
                }
            }
            assert!(offsets.local.known.len() > usize::from(name != "UTC"), "{name}");
        }
    }
}
