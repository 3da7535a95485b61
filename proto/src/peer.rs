//! A worker's view of one coordinator. Whichever protocol that speaks, the worker sees plans.

use std::sync::Arc;

use brc_common::plan::Plan;
use brc_common::{Job, Layout, Task};
use brc_engine::state::Partial;
use brc_source::Segment;
use bytes::Bytes;

use crate::invalid::{Invalid, OLDEST_PROTOCOL, PROTOCOL};
use crate::released::Released;
use crate::v1::run_response::Response;
use crate::{job, v1};

pub enum Peer {
    /// With its protocol.
    Counting(u32),
    Current(Arc<Plan>),
    Released(Box<Released>),
}

/// What a range asks for.
#[derive(Debug, PartialEq, Eq)]
pub struct Work {
    pub segments: Vec<Segment>,
    /// One for each segment, unless lines are only counted. All have the statistics of the job's plan.
    pub plans: Vec<Arc<Plan>>,
}

impl Peer {
    pub fn greet(mut job: v1::Job) -> Result<(Self, Job), Invalid> {
        let (peer, report) = match (job.protocol, job.plan.take(), &job.query) {
            (OLDEST_PROTOCOL..=PROTOCOL, None, None) => (Self::Counting(job.protocol), None),
            (OLDEST_PROTOCOL, None, Some(query)) => {
                (Self::Released(Released::new(query)?.into()), query.report_skipped_rows)
            }
            (PROTOCOL, Some(plan), None) => {
                (Self::Current(Arc::new(plan.try_into()?)), job.report_skipped_rows)
            }
            (OLDEST_PROTOCOL..=PROTOCOL, ..) => return Err("a question of another protocol".into()),
            (other, ..) => return Err(Invalid::Protocol(other)),
        };
        let task = match &peer {
            Self::Counting(_) => Task::CountLines,
            Self::Current(plan) => Task::Aggregate(plan.clone()),
            Self::Released(released) => Task::Aggregate(released.schema.plan.clone().into()),
        };
        Ok((peer, job::decode(&job, task, report)?))
    }

    /// Only a local worker has `shared` memory.
    pub fn work(&self, range: v1::Range, shared: &Bytes) -> Result<Work, Invalid> {
        let (mut work, mut last) = (Work { segments: Vec::new(), plans: Vec::new() }, None);
        for mut segment in range.segments {
            if let Some(layout) = segment.layout.take() {
                last = Some(self.bind(layout).map(|(plan, layout)| (plan, Arc::new(layout)))?);
            } else if last.is_none() && !matches!(self, Self::Counting(_)) {
                return Err(UNSUITED.into());
            }
            let (plan, layout) = last.clone().unzip();
            work.segments.push(Segment { layout, ..segment.into_segment(shared)? });
            work.plans.extend(plan);
        }
        let (_, inner) = work.segments.split_last().ok_or("a range without segments")?;
        if inner.iter().all(|segment| segment.is_last) {
            Ok(work)
        } else {
            Err("a range that leaves a file before its end".into())
        }
    }

    fn bind(&self, layout: v1::Layout) -> Result<(Arc<Plan>, Layout), Invalid> {
        match self {
            Self::Current(plan) if plan.melts || layout.places.len() == plan.columns.len() => {
                let places = layout.places.iter().map(Into::into).collect();
                Ok((plan.clone(), layout.with_places(places)?))
            }
            Self::Released(released) => released.bind(layout),
            _ => Err(UNSUITED.into()),
        }
    }

    /// Reads a segment that has its own layout, as one in a saved state does.
    pub fn segment(plan: &Arc<Plan>, segment: v1::Segment) -> Result<Segment, Invalid> {
        let range = v1::Range { attempt: 0, segments: vec![segment] };
        Ok(Self::Current(plan.clone()).work(range, &Bytes::new())?.segments.remove(0))
    }

    /// Otherwise it takes damage only as a failure of the job.
    pub fn knows_damage(&self) -> bool {
        matches!(self, Self::Current(_) | Self::Counting(PROTOCOL))
    }

    pub fn response(&self, partial: Partial) -> Response {
        Response::Partial(match self {
            Self::Released(released) => released.encode(partial),
            _ => partial.into(),
        })
    }
}

const UNSUITED: &str = "a layout that does not suit the job";

#[cfg(test)]
mod tests {
    use brc_common::Dialect;
    use brc_source::Source;
    use brc_source::file::{FileHash, Fingerprint};

    use super::*;

    #[test]
    fn a_layout_is_sent_only_where_it_changes() {
        let narrow = Layout::pair(Dialect::default());
        let wide = Layout { columns: 3, ..narrow.clone() };
        let peer =
            Peer::Current(Arc::new(Plan { columns: vec![String::new(); 2], ..Plan::default() }));
        let segments = [&narrow, &narrow, &wide, &wide, &narrow].map(|layout| Segment {
            source: Source::File("/in".into(), Fingerprint { size: 4, hash: FileHash::Stamp(7) }),
            file: 1,
            bytes: 0..4,
            is_last: true,
            packed: None,
            layout: Some(Arc::new(layout.clone())),
        });
        let mut range = v1::Range::new(1, segments.iter());
        let sent: Vec<bool> = range.segments.iter().map(|sent| sent.layout.is_some()).collect();
        assert_eq!(sent, [true, false, true, false, true]);
        assert_eq!(peer.work(range.clone(), &Bytes::new()).unwrap().segments, segments);
        range.segments.remove(0);
        assert!(peer.work(range, &Bytes::new()).is_err());
    }
}
