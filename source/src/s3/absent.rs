//! Stands in for the client in a build without S3.

use std::io;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use crate::segment::{Location, Object};
use bytes::Bytes;

pub struct Client {
    pub(super) threads: usize,
}

pub struct Request<T>(PhantomData<T>);

fn refuse<T>() -> io::Result<T> {
    Err(brc_common::Cause::BuiltWithoutS3.into())
}

impl Client {
    pub fn new(threads: usize, _on_thread_start: impl Fn() + Send + Sync + 'static) -> Self {
        Self { threads }
    }

    pub fn find(&self, _location: &Location) -> io::Result<Option<Object>> {
        refuse()
    }

    pub fn verify_unchanged(&self, _object: &Object) -> io::Result<()> {
        refuse()
    }

    pub fn list(&self, _prefix: &Location) -> io::Result<Vec<Object>> {
        refuse()
    }

    pub fn put(&self, _location: &Location, _file: std::fs::File) -> io::Result<()> {
        refuse()
    }

    pub(crate) fn get(
        &self,
        _object: &Object,
        _bytes: Range<u64>,
        _arrivals: Arc<AtomicU64>,
    ) -> Request<Bytes> {
        Request(PhantomData)
    }
}

impl<T> Request<T> {
    pub fn wait(self) -> io::Result<T> {
        refuse()
    }
}
