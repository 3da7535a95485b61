//! Requests, which run on threads of the client's own.

use std::collections::HashMap;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::segment::{Location, Object};
use brc_common::Cause;
use bytes::Bytes;
use object_store::aws::AmazonS3;
use object_store::client::HttpError;
use object_store::list::{PaginatedListOptions, PaginatedListResult, PaginatedListStore};
use object_store::path::Path;
use object_store::{
    BackoffConfig, Error, GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig,
};
use tokio::runtime::{Handle, Runtime};
use tokio::sync::Semaphore;
use tokio::task::AbortHandle;
use tokio_stream::StreamExt;

use super::errors::explain;
use super::settings::{connect, most_sockets};
use super::upload::upload;

/// How long to retry while S3 says that it is busy, as it does while it scales a prefix. Temporary credentials may
/// expire not much later.
const PATIENCE: Duration = Duration::from_secs(5 * 60);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// How often such waiting shows as progress.
const HEARTBEAT: Duration = Duration::from_millis(200);

const MOST_THREADS: usize = 16;

/// It costs nothing until its first request.
pub struct Client {
    /// The number of the caller's threads, each of which may have a download under way.
    pub(super) threads: usize,
    sockets: Arc<Semaphore>,
    on_thread_start: Arc<dyn Fn() + Send + Sync>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    runtime: Option<Runtime>,
    buckets: HashMap<String, AmazonS3>,
}

/// A request under way. Dropping it cancels it.
pub struct Request<T> {
    answer: Receiver<io::Result<T>>,
    task: Option<AbortHandle>,
}

impl Client {
    pub fn new(threads: usize, on_thread_start: impl Fn() + Send + Sync + 'static) -> Self {
        Self {
            threads,
            sockets: Semaphore::new(most_sockets()).into(),
            on_thread_start: Arc::new(on_thread_start),
            state: Mutex::default(),
        }
    }

    /// The object with exactly this key, if there is one.
    pub fn find(&self, location: &Location) -> io::Result<Option<Object>> {
        let request = self.start(
            location,
            Arc::default(),
            |store, key, Location { bucket, .. }| async move {
                match store.head(&key).await {
                    Ok(found) => describe(&bucket, found).map(Some),
                    Err(Error::NotFound { .. }) => Ok(None),
                    Err(error) => Err(explain(&error)),
                }
            },
        );
        request.wait()
    }

    /// Fails unless the object is still this version.
    pub fn verify_unchanged(&self, object: &Object) -> io::Result<()> {
        // An empty one may only mark a folder, which a listing names without its last slash.
        match self.find(&object.location)? {
            Some(now) if now == *object || now.size + object.size == 0 => Ok(()),
            None if object.size == 0 => Ok(()),
            _ => Err(io::Error::from(Cause::ObjectChanged)),
        }
    }

    /// Every object whose key starts with that of `prefix`, in no order.
    pub fn list(&self, prefix: &Location) -> io::Result<Vec<Object>> {
        let (mut objects, mut token) = (Vec::new(), None::<String>);
        loop {
            let request = self.start(prefix, Arc::default(), move |store, _, Location { key, .. }| {
                let token = token.clone();
                async move { list_page(&store, &key, token).await.map_err(|error| explain(&error)) }
            });
            let page = request.wait()?;
            for found in page.result.objects {
                objects.push(describe(&prefix.bucket, found)?);
            }
            token = page.page_token.filter(|token| !token.is_empty());
            if token.is_none() {
                return Ok(objects);
            }
        }
    }

    /// Asks for some bytes of this very version of the object. `arrivals` rises as they come.
    pub(crate) fn get(
        &self,
        object: &Object,
        bytes: Range<u64>,
        arrivals: Arc<AtomicU64>,
    ) -> Request<Bytes> {
        let (etag, size, length) = (object.etag.clone(), object.size, bytes.end - bytes.start);
        let options = GetOptions {
            if_match: Some(format!("\"{etag}\"")),
            range: Some(bytes.into()),
            ..GetOptions::default()
        };
        let fail = |error| match error {
            Error::Precondition { .. } => io::Error::from(Cause::ObjectChanged),
            error => explain(&error),
        };
        self.start(&object.location, arrivals.clone(), move |store, key, _| {
            let (options, etag, arrivals) = (options.clone(), etag.clone(), arrivals.clone());
            async move {
                let response = store.get_opts(&key, options).await.map_err(fail)?;
                // Not every server honours If-Match.
                if (etag_of(&response.meta)?, response.meta.size) != (&etag, size) {
                    return Err(io::Error::from(Cause::ObjectChanged));
                }
                let (mut chunks, mut body) =
                    (response.into_stream(), Vec::with_capacity(length as usize));
                while let Some(chunk) = chunks.next().await.filter(|_| body.len() as u64 <= length)
                {
                    body.extend_from_slice(&chunk.map_err(fail)?);
                    arrivals.fetch_add(1, Relaxed);
                }
                if body.len() as u64 != length {
                    return Err(Cause::WrongBytesServed.into());
                }
                Ok(body.into())
            }
        })
    }

    /// Replaces an object with the content of a file, whole or not at all.
    pub fn put(&self, location: &Location, file: File) -> io::Result<()> {
        let file = Arc::new(file);
        let request = self
            .start(location, Arc::default(), move |store, key, _| upload(store, key, file.clone()));
        request.wait()
    }

    fn start<T: Send + 'static, F: Future<Output = io::Result<T>> + Send + 'static>(
        &self,
        location: &Location,
        arrivals: Arc<AtomicU64>,
        request: impl Fn(AmazonS3, Path, Location) -> F + Send + Sync + 'static,
    ) -> Request<T> {
        let (sender, answer) = channel();
        let task = match self.prepare(location) {
            Ok((runtime, store, key)) => {
                let (sockets, location) = (self.sockets.clone(), location.clone());
                let request = async move {
                    let ask = || request(store.clone(), key.clone(), location.clone());
                    patiently(ask, &sockets, &arrivals).await
                };
                Some(runtime.spawn(async move { _ = sender.send(request.await) }).abort_handle())
            }
            Err(error) => {
                _ = sender.send(Err(error));
                None
            }
        };
        Request { answer, task }
    }

    fn prepare(&self, Location { bucket, key }: &Location) -> io::Result<(Handle, AmazonS3, Path)> {
        let State { runtime, buckets } =
            &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let runtime = match runtime {
            Some(runtime) => runtime,
            None => runtime.insert(self.start_runtime()?),
        };
        if !buckets.contains_key(bucket) {
            buckets.insert(bucket.clone(), connect(bucket).map_err(|error| explain(&error))?);
        }
        let key = Path::parse(key).map_err(io::Error::other)?;
        Ok((runtime.handle().clone(), buckets[bucket].clone(), key))
    }

    fn start_runtime(&self) -> io::Result<Runtime> {
        // It fails only if a provider has been chosen already.
        #[expect(deprecated, reason = "gRPC uses ring too")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let on_thread_start = self.on_thread_start.clone();
        tokio::runtime::Builder::new_multi_thread()
            .worker_threads(self.threads.min(MOST_THREADS))
            .thread_name("brc-s3")
            .on_thread_start(move || on_thread_start())
            .enable_all()
            .build()
    }
}

impl Drop for State {
    /// Shuts down in the background, as dropping a Tokio runtime inside another one panics.
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl<T> Request<T> {
    pub fn wait(self) -> io::Result<T> {
        self.answer.recv().map_err(io::Error::other)?
    }
}

impl<T> Drop for Request<T> {
    fn drop(&mut self) {
        self.task.iter().for_each(AbortHandle::abort);
    }
}

/// Asks again while the server says that it is busy, after pauses that double and have jitter.
async fn patiently<T, F: Future<Output = io::Result<T>>>(
    ask: impl Fn() -> F,
    sockets: &Semaphore,
    arrivals: &AtomicU64,
) -> io::Result<T> {
    let once = || async {
        let _socket = sockets.acquire().await;
        ask().await
    };
    let is_busy = |answer: &io::Result<T>| {
        answer.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::ResourceBusy)
    };
    let (mut answer, started, mut pause) = (once().await, Instant::now(), HEARTBEAT);
    while is_busy(&answer) && started.elapsed() < PATIENCE {
        let jitter = f64::from(RandomState::new().hash_one(0) as u16) / f64::from(u16::MAX);
        let sleep = tokio::time::sleep(pause.mul_f64(0.5 + jitter / 2.0));
        let mut again = std::pin::pin!(async {
            sleep.await;
            once().await
        });
        answer = loop {
            arrivals.fetch_add(1, Relaxed);
            if let Ok(answer) = tokio::time::timeout(HEARTBEAT, &mut again).await {
                break answer;
            }
        };
        pause = LONGEST_PAUSE.min(2 * pause);
    }
    answer
}

/// object_store retries a request and an object's body, but not the body of a listing.
async fn list_page(
    store: &AmazonS3,
    prefix: &str,
    page_token: Option<String>,
) -> object_store::Result<PaginatedListResult> {
    let options = PaginatedListOptions { page_token, ..PaginatedListOptions::default() };
    let list = || store.list_paginated(Some(prefix), options.clone());
    for _ in 0..RetryConfig::default().max_retries {
        match list().await {
            Err(Error::Generic { source, .. })
                if source.source().is_some_and(|cause| cause.is::<HttpError>()) =>
            {
                tokio::time::sleep(BackoffConfig::default().init_backoff).await;
            }
            listed => return listed,
        }
    }
    list().await
}

fn describe(bucket: &str, found: ObjectMeta) -> io::Result<Object> {
    let location = Location { bucket: bucket.into(), key: found.location.to_string() };
    Ok(Object { location, size: found.size, etag: etag_of(&found)?.into() })
}

/// The ETag without its quotes. Servers differ in whether a listing quotes it.
fn etag_of(found: &ObjectMeta) -> io::Result<&str> {
    Ok(found.e_tag.as_deref().ok_or(Cause::NoEtag)?.trim_matches('"'))
}
