//! Results that wait in a store, in the form in which they travel.

use std::sync::Arc;

use brc_common::{BadRow, Failure};
use brc_engine::state::Partial;
use brc_source::spill::{Parcel, Store};
use prost::Message;

use crate::v1;

pub fn keep_partial(store: &Arc<Store>, partial: Partial) -> Result<Parcel, Failure> {
    store.keep(encode_partial(partial))
}

pub fn encode_partial(partial: Partial) -> Vec<u8> {
    v1::Partial::from(partial).encode_to_vec()
}

/// Decodes a partial that has come from another process, and checks it against `schema`.
pub fn checked_partial(
    encoded: &[u8],
    schema: &brc_engine::aggregate::GroupLayout,
) -> Result<Partial, crate::Invalid> {
    v1::Partial::decode(encoded).or(Err("a partial that cannot be decoded"))?.into_partial(schema)
}

/// Loads a partial that this process has stored, without checking it again.
pub fn load_partial(parcel: &Parcel) -> Result<Partial, Failure> {
    load::<v1::Partial>(parcel)?.into_unchecked().map_err(|_| parcel.damage())
}

/// Stores bad rows in batches, each of which is later sent as one message.
pub fn keep_bad_rows(store: &Arc<Store>, rows: Vec<BadRow>) -> Result<Vec<Parcel>, Failure> {
    v1::BadRows::batches(rows).map(|batch| store.keep(batch.encode_to_vec())).collect()
}

pub fn load_bad_rows(parcel: &Parcel) -> Result<Vec<BadRow>, Failure> {
    load::<v1::BadRows>(parcel)?.into_rows().map_err(|_| parcel.damage())
}

fn load<M: Message + Default>(parcel: &Parcel) -> Result<M, Failure> {
    M::decode(&*parcel.read()?).map_err(|_| parcel.damage())
}
