//! A job's connection to one worker: it stages whole results, and dials again when it is lost.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use brc_common::{Failure, Job, Reason, WorkerInfo};
use brc_proto::Invalid;
use brc_proto::v1::run_request::Request;
use brc_proto::v1::run_response::Response;
use brc_proto::v1::{self, RunRequest, RunResponse};
use brc_source::Segment;
use tokio::sync::{mpsc, oneshot};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::Streaming;

use super::dialer::{Connection, Dialer, explain};
use super::result::RangeResult;
use super::target::Target;
use crate::state::Context;

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

pub enum LinkEvent {
    Up(WorkerInfo, Session),
    /// The worker could not be reached, or was lost, for this reason.
    Down(Reason),
    /// The worker shut down in good order.
    Left,
    /// Bytes scanned since the last report. Zero while a result is arriving.
    Progress(u64),
    Finished(u64, Box<RangeResult>),
    Abandoned(u64),
    Failed(Failure),
    /// The coordinator has no room to store what the worker sent.
    Overflowed(Failure),
    NotCollapsed(i32),
}

/// The way to talk to a worker that is up. Dropping it hangs up.
pub struct Session {
    requests: mpsc::UnboundedSender<RunRequest>,
    _hang_up: oneshot::Sender<Infallible>,
}

impl Session {
    pub fn scan<'a>(&self, attempt: u64, segments: impl Iterator<Item = &'a Segment>) {
        self.send(Request::Range(v1::Range::new(attempt, segments)));
    }

    pub fn cancel(&self, attempt: u64) {
        self.send(Request::Cancel(attempt));
    }

    fn send(&self, request: Request) {
        // If the call has ended, the link is about to say so.
        _ = self.requests.send(RunRequest { request: Some(request) });
    }
}

pub struct Link<F> {
    pub target: Target,
    pub dialer: Dialer,
    pub job: Arc<Job>,
    /// `None` when lines are only counted.
    pub context: Option<Arc<Context>>,
    pub report: F,
}

impl<F: Fn(LinkEvent)> Link<F> {
    /// Runs until its task is aborted.
    pub async fn run(self) {
        let mut pause = FIRST_PAUSE;
        loop {
            if let Err(reason) = self.serve().await {
                (self.report)(LinkEvent::Down(reason));
            }
            tokio::time::sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    async fn serve(&self) -> Result<(), Reason> {
        let mut connection = self.dialer.dial(&self.target).await?;
        self.call(&mut connection).await.inspect_err(|_| connection.give_up())
    }

    async fn call(&self, connection: &mut Connection) -> Result<(), Reason> {
        let (requests, outgoing) = mpsc::unbounded_channel();
        let (hang_up, hung_up) = oneshot::channel();
        let session = Session { requests, _hang_up: hang_up };
        session.send(Request::Job(self.job.as_ref().into()));
        let (responses, first) = self.dialer.in_time(self.open(connection, outgoing)).await?;
        match first {
            Response::Accepted(info) => {
                (self.report)(LinkEvent::Up(info.try_into().map_err(describe)?, session))
            }
            Response::Failure(_) | Response::Leaving(_) => {
                return self.relay(first, &mut Staging::default()).map(drop);
            }
            _ => return Err(describe("an answer before the job was accepted".into()).into()),
        }
        tokio::select! {
            ended = self.listen(responses) => ended,
            _ = hung_up => Ok(()),
        }
    }

    async fn open(
        &self,
        connection: &mut Connection,
        requests: mpsc::UnboundedReceiver<RunRequest>,
    ) -> Result<(Streaming<RunResponse>, Response), Reason> {
        let call = connection.client.run(UnboundedReceiverStream::new(requests)).await;
        let mut responses =
            call.map_err(|status| self.dialer.explain_refusal(&self.target, status))?.into_inner();
        let first = next(&mut responses).await?;
        Ok((responses, first))
    }

    async fn listen(&self, mut responses: Streaming<RunResponse>) -> Result<(), Reason> {
        let mut staging = Staging::default();
        loop {
            let heard = Instant::now();
            let response = next(&mut responses).await;
            let response =
                response.map_err(|reason| self.explain_break(reason, heard.elapsed()))?;
            if !self.relay(response, &mut staging)? {
                return Ok(());
            }
        }
    }

    /// hyper reports an unanswered ping as a broken pipe. Only the silence before it shows that it was a timeout.
    fn explain_break(&self, reason: String, silence: Duration) -> Reason {
        if silence < self.dialer.keepalive_timeout / 2 {
            reason.into()
        } else {
            Reason::AfterSilence(reason, silence)
        }
    }

    /// Reports one message, and returns whether more may follow.
    fn relay(&self, response: Response, staging: &mut Staging) -> Result<bool, Reason> {
        let event = staging.take_in(response, self.context.as_deref()).map_err(describe)?;
        let goes_on =
            !matches!(event, LinkEvent::Left | LinkEvent::Failed(_) | LinkEvent::Overflowed(_));
        (self.report)(event);
        Ok(goes_on)
    }
}

async fn next(responses: &mut Streaming<RunResponse>) -> Result<Response, String> {
    let message = responses.message().await.map_err(explain)?.ok_or("it ended the call")?;
    message.response.ok_or_else(|| describe("an empty message".into()))
}

fn describe(invalid: Invalid) -> String {
    invalid.to_string()
}

/// The result that is arriving. It is dropped with the connection unless its summary comes.
#[derive(Default)]
struct Staging {
    result: RangeResult,
    progress: u64,
}

impl Staging {
    /// Turns a worker's message into an event. Spilling blocks here, so no more is read and the workers have to wait.
    fn take_in(
        &mut self,
        response: Response,
        context: Option<&Context>,
    ) -> Result<LinkEvent, Invalid> {
        let kept = |kept: Result<(), Failure>| {
            kept.map_or_else(LinkEvent::Overflowed, |()| LinkEvent::Progress(0))
        };
        Ok(match (response, context) {
            (Response::Partial(encoded), Some(context)) => {
                let partial = brc_proto::stored::checked_partial(&encoded, &context.schema)?;
                kept(self.result.groups.add(context, partial, Some(encoded)))
            }
            (Response::Rows(v1::Rows { blocks }), Some(context)) => {
                let added = blocks.into_iter().map(|block| self.result.add_rows(context, block));
                kept(added.collect::<Result<_, _>>()?)
            }
            (Response::BadRows(batch), Some(context)) => {
                kept(self.result.bad_rows.add(context, batch.into_rows()?))
            }
            (Response::Summary(summary), _) => LinkEvent::Finished(
                summary.attempt,
                Box::new(RangeResult {
                    summary: summary.try_into()?,
                    ..std::mem::take(&mut self.result)
                }),
            ),
            (Response::Progress(total), _) if total > self.progress => {
                LinkEvent::Progress(total - std::mem::replace(&mut self.progress, total))
            }
            (Response::Abandoned(attempt), _) => LinkEvent::Abandoned(attempt),
            (Response::Failure(failure), _) => LinkEvent::Failed(failure.try_into()?),
            (Response::CollapseErrno(errno), _) => LinkEvent::NotCollapsed(errno),
            (Response::Leaving(_), _) => LinkEvent::Left,
            _ => return Err("a message out of place".into()),
        })
    }
}
