//! The workers: where they are, and how to reach one.

mod hosts;
mod link;
mod local;
mod process;
mod result;
mod roll_call;

use std::error::Error as _;
use std::net::SocketAddr;
use std::time::Duration;
use std::{fmt, io};

use brc_common::{Reason, WorkerInfo};
use brc_proto::v1::DescribeRequest;
use brc_proto::v1::worker_service_client::WorkerServiceClient;
pub use hosts::Host;
pub(crate) use link::{Link, LinkEvent, Session};
pub use local::{LOCAL_WORKER_COMMAND, LocalWorker};
use process::Process;
pub use process::end_local_workers;
pub(crate) use process::ran_out_of_memory;
pub(crate) use result::{Described, RangeResult, Rows};
pub use roll_call::{Member, roll_call};
use tonic::transport::{Channel, ClientTlsConfig, Endpoint};

/// Where a job's workers come from.
#[derive(Clone)]
pub enum Workers {
    /// Processes to start on this host.
    Local(Vec<LocalWorker>),
    /// Names to resolve, again and again.
    Remote(Vec<Host>),
}

/// One worker.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Local(LocalWorker),
    Remote { host: Host, address: SocketAddr },
}

impl Target {
    pub fn address(&self) -> Option<SocketAddr> {
        match self {
            Self::Local(_) => None,
            Self::Remote { address, .. } => Some(*address),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local(worker) => write!(formatter, "local-{}", worker.index),
            Self::Remote { host, address } if host.name == address.ip().to_string() => {
                address.fmt(formatter)
            }
            Self::Remote { host, address } => write!(formatter, "{host} ({})", address.ip()),
        }
    }
}

#[derive(Clone)]
pub struct Dialer {
    pub tls: Option<ClientTlsConfig>,
    pub connect_timeout: Duration,
    /// A worker that leaves a ping unanswered for this long is lost.
    pub keepalive_timeout: Duration,
    /// More arguments for the command of a local worker.
    pub local_arguments: Vec<String>,
}

/// Dropping it ends the process of a local worker.
pub struct Connection {
    pub client: WorkerServiceClient<Channel>,
    _process: Option<Process>,
}

impl Dialer {
    /// Connects, after starting the worker if it is a local one. The error says why not.
    pub async fn dial(&self, target: &Target) -> Result<Connection, Reason> {
        let (channel, process) = match target {
            Target::Local(worker) => {
                let (process, socket) = worker
                    .start(&self.local_arguments)
                    .map_err(|error| format!("cannot start it: {error}"))?;
                (
                    local::connect(self.tune(Endpoint::from_static("http://local")), socket).await,
                    Some(process),
                )
            }
            Target::Remote { host, address } => (self.connect(host, *address).await, None),
        };
        let client = WorkerServiceClient::new(
            channel.map_err(|error| self.explain_failure_to_connect(target, &error))?,
        );
        Ok(Connection {
            client: client.max_decoding_message_size(brc_proto::MAX_MESSAGE_BYTES),
            _process: process,
        })
    }

    /// Asks a worker who it is, and how busy.
    pub async fn describe(&self, target: &Target) -> Result<WorkerInfo, Reason> {
        self.in_time(async {
            let mut connection = self.dial(target).await?;
            let answer = connection.client.describe(DescribeRequest {}).await;
            let info = answer.map_err(|status| self.explain_refusal(target, status))?.into_inner();
            WorkerInfo::try_from(info).map_err(|invalid| invalid.to_string().into())
        })
        .await
    }

    /// Bounds a first exchange with a worker, which may accept a connection and then say nothing.
    pub async fn in_time<T>(
        &self,
        exchange: impl Future<Output = Result<T, Reason>>,
    ) -> Result<T, Reason> {
        let late = |_| Reason::NoAnswerWithin(self.connect_timeout);
        tokio::time::timeout(self.connect_timeout, exchange).await.map_err(late)?
    }

    /// Explains a first call that failed.
    pub fn explain_refusal(&self, target: &Target, status: tonic::Status) -> Reason {
        if status.code() == tonic::Code::PermissionDenied {
            return Reason::OtherUser;
        }
        let was_broken = status.source().is_some();
        self.suspecting_tls(target, explain(status), was_broken)
    }

    fn explain_failure_to_connect(
        &self,
        target: &Target,
        error: &tonic::transport::Error,
    ) -> Reason {
        use io::ErrorKind::{BrokenPipe, ConnectionReset, InvalidData, UnexpectedEof};

        let mut kinds =
            causes(error).filter_map(|cause| Some(cause.downcast_ref::<io::Error>()?.kind()));
        let was_reached = kinds
            .any(|kind| matches!(kind, BrokenPipe | ConnectionReset | InvalidData | UnexpectedEof));
        self.suspecting_tls(target, root_cause(error), was_reached)
    }

    /// A connection that breaks at once is how a TLS mismatch looks.
    fn suspecting_tls(&self, target: &Target, given: String, broke_at_once: bool) -> Reason {
        match target {
            Target::Remote { .. } if broke_at_once => {
                Reason::MaybeTls { given, we_use_tls: self.tls.is_some() }
            }
            _ => given.into(),
        }
    }

    async fn connect(
        &self,
        host: &Host,
        address: SocketAddr,
    ) -> Result<Channel, tonic::transport::Error> {
        // tonic uses TLS only with the https scheme.
        let endpoint = match &self.tls {
            Some(tls) => Endpoint::from_shared(format!("https://{address}"))?
                .tls_config(tls.clone().domain_name(host.tls_name()))?,
            None => Endpoint::from_shared(format!("http://{address}"))?,
        };
        self.tune(endpoint).connect().await
    }

    fn tune(&self, endpoint: Endpoint) -> Endpoint {
        endpoint
            .http2_keep_alive_interval(self.keepalive_timeout / 4)
            .keep_alive_timeout(self.keepalive_timeout)
            .initial_stream_window_size(brc_proto::WINDOW_BYTES)
            .initial_connection_window_size(brc_proto::WINDOW_BYTES)
            .max_frame_size(brc_proto::FRAME_BYTES)
    }
}

/// What a failed call says, without tonic's wrapping.
pub fn explain(status: tonic::Status) -> String {
    match (status.code(), status.source()) {
        (_, Some(source)) => root_cause(source),
        (tonic::Code::Unimplemented, _) => {
            "protocol mismatch: this is not a brc worker of a compatible release".into()
        }
        _ => status.message().into(),
    }
}

type Cause = dyn std::error::Error + 'static;

fn causes(error: &Cause) -> impl Iterator<Item = &Cause> {
    std::iter::successors(Some(error), |&error| error.source())
}

fn root_cause(error: &Cause) -> String {
    causes(error).last().unwrap_or(error).to_string()
}
