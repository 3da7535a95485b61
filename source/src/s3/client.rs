//! Requests, which run on threads of the client's own.

use std::collections::HashMap;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crate::segment::{Location, Object};
use bytes::Bytes;
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey};
use object_store::client::HttpError;
use object_store::list::{PaginatedListOptions, PaginatedListResult, PaginatedListStore};
use object_store::path::Path;
use object_store::{
    BackoffConfig, ClientConfigKey, Error, GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt,
    RetryConfig,
};
use tokio::runtime::{Handle, Runtime};
use tokio::task::AbortHandle;
use tokio_stream::StreamExt;

use super::errors::explain;

/// These two leave time for more tries before a coordinator gives up on a silent worker.
const LONGEST_BACKOFF: Duration = Duration::from_secs(2);
const LONGEST_SILENCE: &str = "10s";
/// Requests share the link, so one that moves may take long.
const LONGEST_REQUEST: &str = "1h";

const CHANGED: &str = "it changed during the run";

/// It costs nothing until its first request.
pub struct Client {
    threads: usize,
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
        Self { threads, on_thread_start: Arc::new(on_thread_start), state: Mutex::default() }
    }

    /// The object with exactly this key, if there is one.
    pub fn find(&self, location: &Location) -> io::Result<Option<Object>> {
        let bucket = location.bucket.clone();
        let request = self.start(location, |store, key| async move {
            match store.head(&key).await {
                Ok(found) => describe(&bucket, found).map(Some),
                Err(Error::NotFound { .. }) => Ok(None),
                Err(error) => Err(explain(&error)),
            }
        });
        request.wait()
    }

    /// Fails unless the object is still this version.
    pub fn verify_unchanged(&self, object: &Object) -> io::Result<()> {
        // An empty one may only mark a folder, which a listing names without its last slash.
        match self.find(&object.location)? {
            Some(now) if now == *object || now.size + object.size == 0 => Ok(()),
            None if object.size == 0 => Ok(()),
            _ => Err(io::Error::other(CHANGED)),
        }
    }

    /// Every object whose key starts with that of `prefix`, in no order.
    pub fn list(&self, prefix: &Location) -> io::Result<Vec<Object>> {
        let Location { bucket, key } = prefix.clone();
        let request = self.start(prefix, |store, _| async move {
            let (mut objects, mut token) = (Vec::new(), None);
            loop {
                let page = list_page(&store, &key, token).await.map_err(|error| explain(&error))?;
                for found in page.result.objects {
                    objects.push(describe(&bucket, found)?);
                }
                token = page.page_token.filter(|token| !token.is_empty());
                if token.is_none() {
                    return Ok(objects);
                }
            }
        });
        request.wait()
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
            Error::Precondition { .. } => io::Error::other(CHANGED),
            error => explain(&error),
        };
        self.start(&object.location, move |store, key| async move {
            let response = store.get_opts(&key, options).await.map_err(fail)?;
            // Not every server honours If-Match.
            if (etag_of(&response.meta)?, response.meta.size) != (&etag, size) {
                return Err(io::Error::other(CHANGED));
            }
            let (mut chunks, mut body) =
                (response.into_stream(), Vec::with_capacity(length as usize));
            while let Some(chunk) = chunks.next().await.filter(|_| body.len() as u64 <= length) {
                body.extend_from_slice(&chunk.map_err(fail)?);
                arrivals.fetch_add(1, Relaxed);
            }
            if body.len() as u64 != length {
                return Err(io::Error::other("the server sent other bytes than were asked for"));
            }
            Ok(body.into())
        })
    }

    fn start<T: Send + 'static, F: Future<Output = io::Result<T>> + Send + 'static>(
        &self,
        location: &Location,
        request: impl FnOnce(AmazonS3, Path) -> F,
    ) -> Request<T> {
        let (sender, answer) = channel();
        let task = match self.prepare(location) {
            Ok((runtime, store, key)) => {
                let request = request(store, key);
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
            .worker_threads(self.threads)
            .thread_name("brc-s3")
            .on_thread_start(move || on_thread_start())
            .enable_all()
            .build()
    }
}

impl Drop for State {
    /// The usual way to end a runtime panics within another.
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

fn connect(bucket: &str) -> object_store::Result<AmazonS3> {
    let backoff = BackoffConfig { max_backoff: LONGEST_BACKOFF, ..BackoffConfig::default() };
    let mut builder = AmazonS3Builder::from_env()
        .with_bucket_name(bucket)
        .with_retry(RetryConfig { backoff, ..RetryConfig::default() });
    for (variable, key, time) in [
        ("AWS_TIMEOUT", ClientConfigKey::Timeout, LONGEST_REQUEST),
        ("AWS_READ_TIMEOUT", ClientConfigKey::ReadTimeout, LONGEST_SILENCE),
    ] {
        if std::env::var_os(variable).is_none() {
            builder = builder.with_config(AmazonS3ConfigKey::Client(key), time);
        }
    }
    let endpoint = [AmazonS3ConfigKey::S3Endpoint, AmazonS3ConfigKey::Endpoint]
        .iter()
        .find_map(|key| builder.get_config_value(key));
    match endpoint.as_deref().map(|endpoint| endpoint.split_once("://")) {
        // As with the AWS tools, to name such an endpoint is to allow it.
        Some(Some(("http", _))) if std::env::var_os("AWS_ALLOW_HTTP").is_none() => {
            builder.with_allow_http(true).build()
        }
        Some(None) => Err(Error::Generic {
            store: "S3",
            source: "AWS_ENDPOINT_URL must start with https:// or http://".into(),
        }),
        _ => builder.build(),
    }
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

/// Servers differ in whether a listing quotes it.
fn etag_of(found: &ObjectMeta) -> io::Result<&str> {
    let missing = || io::Error::other("the server gives no ETag, so a change could go unnoticed");
    Ok(found.e_tag.as_deref().ok_or_else(missing)?.trim_matches('"'))
}
