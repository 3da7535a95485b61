//! One range's partials, as they arrive. They count only once the whole range is confirmed.

use std::sync::Arc;

use brc_common::Failure;
use brc_common::plan::Plan;
use brc_engine::aggregate::GroupLayout;
use brc_engine::finish::{KeysSeen, Router};
use brc_engine::state::{PARTITIONS, Partial};
use brc_proto::stored;
use brc_source::spill::Parcel;

use super::budget::Budget;

/// A smaller result is merged at once, and not split among partitions.
const SMALL_BYTES: usize = 1 << 20;

/// What all who handle a job's groups share.
pub struct Context {
    pub schema: Arc<GroupLayout>,
    pub router: Router,
    /// The stages of a statement share it.
    pub budget: Arc<Budget>,
}

impl Context {
    pub fn new(plan: &Plan, seed: u64, budget: Arc<Budget>) -> Self {
        Self { schema: GroupLayout::new(plan).into(), router: Router::new(plan, seed), budget }
    }

    pub(super) fn small_bytes(&self) -> usize {
        SMALL_BYTES.min(self.budget.part(64))
    }
}

#[derive(Default)]
pub struct Delivery {
    /// All of a small result, and nothing of a large one.
    pub(super) small: Vec<Parcel>,
    /// Each with its partition.
    pub(super) routed: Vec<(u8, Parcel)>,
    pub(super) seen: KeysSeen,
    pub rows: u64,
    /// As [`Partial::bytes`] counts them.
    pub bytes: usize,
}

impl Delivery {
    /// Adds a partial that was already validated. If it lies in one partition, its `encoded` bytes are stored
    /// unchanged.
    pub fn add(
        &mut self,
        context: &Context,
        partial: Partial,
        encoded: Option<Vec<u8>>,
    ) -> Result<(), Failure> {
        self.rows = partial.row_counts().fold(self.rows, u64::saturating_add);
        self.bytes += partial.bytes();
        if self.bytes <= context.small_bytes() {
            self.small.push(stored::keep_partial(&context.budget.store, partial)?);
            return Ok(());
        }
        for parcel in std::mem::take(&mut self.small) {
            self.route(context, stored::load_partial(&parcel)?)?;
        }
        self.route_encoded(context, partial, encoded)
    }

    pub(super) fn route(&mut self, context: &Context, partial: Partial) -> Result<(), Failure> {
        self.route_encoded(context, partial, None)
    }

    fn route_encoded(
        &mut self,
        context: &Context,
        partial: Partial,
        encoded: Option<Vec<u8>>,
    ) -> Result<(), Failure> {
        let parts = context.router.split(partial, 0, PARTITIONS, &mut self.seen);
        let mut encoded = encoded.filter(|_| parts.len() == 1);
        for (partition, part) in parts {
            let bytes = encoded.take().unwrap_or_else(|| stored::encode_partial(part));
            self.routed.push((partition, context.budget.store.keep(bytes)?));
        }
        Ok(())
    }
}
