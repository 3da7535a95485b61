//! One `Run` call: requests in, results out, until either side ends it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use brc_common::{Failure, Job};
use brc_proto::v1::run_request::Request;
use brc_proto::v1::run_response::Response;
use brc_proto::v1::{self, RunRequest, RunResponse};
use brc_proto::{Invalid, RANGES_IN_FLIGHT};
use tokio::sync::mpsc;
use tonic::{Code, Status, Streaming};
use tracing::Instrument;

use crate::job::{Abort, ActiveJob, Attempt, RangeResult};
use crate::metrics::Metrics;
use crate::worker::Worker;

/// Rare enough that HTTP/2 does not take the small frames for a flood.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
const MESSAGE_BYTES: u64 = 512 << 10;
const JOB_MESSAGE_TIMEOUT: Duration = Duration::from_secs(30);

type Responses = mpsc::Sender<Result<RunResponse, Status>>;
type Finished = (u64, Result<RangeResult, Abort>);

/// Serves one job. Its scans are cancelled, and its memory freed, however it ends.
pub async fn serve(worker: &Worker, requests: Streaming<RunRequest>, responses: Responses) {
    let mut leaving = worker.leaving.subscribe();
    let last = tokio::select! {
        ended = accept(worker, requests, &responses) => ended.err().map(Err),
        () = responses.closed() => None,
        _ = leaving.wait_for(|leaving| *leaving) => Some(Ok(Response::Leaving(v1::Leaving {}))),
    };
    if let Some(Err(status)) = &last
        && matches!(status.code(), Code::InvalidArgument | Code::FailedPrecondition)
    {
        tracing::warn!(reason = status.message(), "call refused");
        worker.metrics.protocol_broken();
    }
    if let Some(last) = last {
        // The coordinator may be gone already.
        _ = responses.send(last.map(|response| RunResponse { response: Some(response) })).await;
    }
}

async fn accept(
    worker: &Worker,
    mut requests: Streaming<RunRequest>,
    responses: &Responses,
) -> Result<(), Status> {
    let first =
        tokio::time::timeout(JOB_MESSAGE_TIMEOUT, requests.message()).await.unwrap_or(Ok(None))?;
    let Some(RunRequest { request: Some(Request::Job(job)) }) = first else {
        return Err(Invalid::from("a call that does not start with a job").into());
    };
    let job = Job::try_from(job)?;
    let span = tracing::info_span!("job", job = format!("{:016x}", job.id));
    let job = match ActiveJob::new(job, &worker.pool, worker.sources.clone(), worker.memory.clone())
    {
        Ok(job) => Arc::new(job),
        Err(failure) => return fail(responses, &worker.metrics, failure).instrument(span).await,
    };
    worker.metrics.job_accepted();
    send(responses, Response::Accepted((&worker.info_for(&job.pool, job.kernel)).into())).await?;
    Session { job, responses, metrics: &worker.metrics, attempts: Vec::new(), has_sent_note: false }
        .run(requests)
        .instrument(span)
        .await
}

async fn send(responses: &Responses, response: Response) -> Result<(), Status> {
    responses
        .send(Ok(RunResponse { response: Some(response) }))
        .await
        .or(Err(Status::cancelled("the call has ended")))
}

async fn fail(responses: &Responses, metrics: &Metrics, failure: Failure) -> Result<(), Status> {
    tracing::warn!(%failure, "job failed");
    metrics.failed(failure.kind());
    send(responses, Response::Failure(failure.into())).await
}

/// The messages that carry a range's result. Each is loaded from its store only when it is about to be sent.
fn messages(attempt: u64, result: RangeResult) -> impl Iterator<Item = Result<Response, Failure>> {
    let RangeResult { partials, rows, bad_rows, summary } = result;
    // Send several row blocks in a message. Each small file has its own, and HTTP/2 takes many tiny frames for a flood.
    let mut rows = rows.into_iter().peekable();
    let rows = std::iter::from_fn(move || {
        let mut bytes = 0;
        rows.peek()?;
        let blocks = std::iter::from_fn(|| {
            rows.next_if(|_| bytes < MESSAGE_BYTES).inspect(|own| bytes += own.records.size() + 16)
        });
        Some(
            blocks
                .map(|own| own.load())
                .collect::<Result<_, _>>()
                .map(|blocks| Response::Rows(v1::Rows { blocks })),
        )
    });
    let partials = partials.into_iter().map(|parcel| Ok(Response::Partial(parcel.into_bytes()?)));
    let bad_rows = bad_rows.into_iter().map(|rows| {
        Ok(Response::BadRows(v1::BadRows { rows: rows.load()?.map(Into::into).collect() }))
    });
    partials
        .chain(rows)
        .chain(bad_rows)
        .chain([Ok(Response::Summary(v1::RangeSummary::new(attempt, summary)))])
}

struct Session<'a> {
    job: Arc<ActiveJob>,
    responses: &'a Responses,
    metrics: &'a Metrics,
    /// Those that are not yet answered.
    attempts: Vec<Arc<Attempt>>,
    has_sent_note: bool,
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        self.attempts.iter().for_each(|attempt| attempt.cancel());
        tracing::info!(bytes = self.job.progress.load(Relaxed), "job ended");
    }
}

impl Session<'_> {
    async fn run(mut self, mut requests: Streaming<RunRequest>) -> Result<(), Status> {
        tracing::info!("job started");
        let (finish, mut finished) = mpsc::unbounded_channel();
        let mut ticks = tokio::time::interval(PROGRESS_INTERVAL);
        let (mut reported, mut pool_windows, mut waited) = (0, 0, 0);
        loop {
            tokio::select! {
                request = requests.message() => match request? {
                    Some(request) => self.handle(request, &finish)?,
                    None => return Ok(()),
                },
                Some(result) = finished.recv() => self.answer(result).await?,
                _ = ticks.tick() => {
                    // Report progress while queued behind another job that is advancing, so the coordinator sees no
                    // stall.
                    let windows = self.job.pool.windows_scanned.load(Relaxed);
                    let has_moved = windows > std::mem::replace(&mut pool_windows, windows);
                    waited += u64::from(has_moved && !self.attempts.is_empty() && self.job.is_idle());
                    let progress = self.job.progress.load(Relaxed) + waited;
                    if progress > std::mem::replace(&mut reported, progress) {
                        send(self.responses, Response::Progress(progress)).await?;
                    }
                }
            }
        }
    }

    fn handle(
        &mut self,
        request: RunRequest,
        finish: &mpsc::UnboundedSender<Finished>,
    ) -> Result<(), Invalid> {
        match request.request {
            Some(Request::Range(_)) if self.attempts.len() == RANGES_IN_FLIGHT => {
                Err("too many ranges at once".into())
            }
            Some(Request::Range(range))
                if self.attempts.iter().any(|attempt| attempt.id == range.attempt) =>
            {
                Err("an attempt that is already running".into())
            }
            Some(Request::Range(range)) => {
                let (id, finish) = (range.attempt, finish.clone());
                let shared = self.job.sources.access.shared_memory();
                let segments = range.into_segments(self.job.plan().map(|plan| &**plan), &shared)?;
                let attempt = Arc::new(Attempt::new(id, segments));
                self.attempts.push(attempt.clone());
                self.job.start(attempt, move |result| _ = finish.send((id, result)));
                Ok(())
            }
            Some(Request::Cancel(id)) => {
                self.attempts
                    .iter()
                    .filter(|attempt| attempt.id == id)
                    .for_each(|attempt| attempt.cancel());
                Ok(())
            }
            Some(Request::Job(_)) | None => {
                Err("a request that is neither a range nor a cancellation".into())
            }
        }
    }

    async fn answer(&mut self, (id, result): Finished) -> Result<(), Status> {
        self.attempts.retain(|attempt| attempt.id != id);
        if let Some(&errno) = self.job.collapse_errno.get().filter(|_| !self.has_sent_note) {
            self.has_sent_note = true;
            send(self.responses, Response::CollapseErrno(errno)).await?;
        }
        match result {
            Ok(result) => {
                tracing::debug!(attempt = id, bytes = result.summary.bytes, "range scanned");
                self.metrics.range_scanned(&result.summary);
                for response in messages(id, result) {
                    match response {
                        Ok(response) => send(self.responses, response).await?,
                        Err(failure) => return fail(self.responses, self.metrics, failure).await,
                    }
                }
                Ok(())
            }
            Err(Abort::Cancelled) => {
                self.metrics.range_abandoned();
                send(self.responses, Response::Abandoned(id)).await
            }
            Err(Abort::Failed(failure)) => fail(self.responses, self.metrics, failure).await,
        }
    }
}
