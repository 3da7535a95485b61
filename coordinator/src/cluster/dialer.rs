//! Reaches a worker, and says why if it cannot.

use std::error::Error as _;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use brc_common::{Reason, WorkerInfo};
use brc_proto::v1::DescribeRequest;
use brc_proto::v1::worker_service_client::WorkerServiceClient;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tonic::transport::{Channel, ClientTlsConfig, Endpoint};

use super::hosts::{Host, Listener};
use super::pool::{self, Line};
use super::ssh::{SshSettings, Started};
use super::target::Target;

/// An upper bound on the NUMA nodes of a host, well above any real machine.
const MOST_NODES: usize = 64;

#[derive(Clone)]
pub struct Dialer {
    pub tls: Option<ClientTlsConfig>,
    pub connect_timeout: Duration,
    /// A worker that leaves a ping unanswered for this long is lost.
    pub keepalive_timeout: Duration,
    /// More arguments for the command of a local worker.
    pub local_arguments: Vec<String>,
    pub ssh: SshSettings,
}

/// Dropping it ends the process of a local worker.
pub struct Connection {
    pub client: WorkerServiceClient<Channel>,
    line: Arc<Line>,
}

impl Connection {
    fn on(line: Arc<Line>) -> Self {
        let client = WorkerServiceClient::new(line.channel.clone());
        Self { client: client.max_decoding_message_size(brc_proto::MAX_MESSAGE_BYTES), line }
    }

    /// Keeps it from being used again, as a call on it has failed.
    pub fn give_up(&self) {
        self.line.give_up();
    }
}

impl Dialer {
    /// The workers that a line of the hosts file stands for now. For an ssh host, this starts the first worker, which
    /// reports how many there should be.
    pub async fn resolve(&self, host: &Host) -> Result<Vec<Target>, Reason> {
        match host {
            Host::Listening(host) => {
                let addresses = host.resolve().await.map_err(|error| error.to_string())?;
                Ok(addresses
                    .into_iter()
                    .map(|address| Target::Remote { host: host.clone(), address })
                    .collect())
            }
            Host::Ssh(login) => {
                let target = |node| Target::Ssh { login: login.clone(), node };
                let nodes = self.dial(&target(0)).await?.line.nodes;
                Ok((0..nodes.clamp(1, MOST_NODES)).map(target).collect())
            }
        }
    }

    /// Connects, after starting the worker unless it is a running one. The error says why not.
    pub async fn dial(&self, target: &Target) -> Result<Connection, Reason> {
        match target {
            Target::Ssh { .. } => self.dial_for_good(target).await,
            Target::Local(_) | Target::Remote { .. } => self.open(target).await.map(Connection::on),
        }
    }

    /// Like `dial`, but gives a pooled connection, which is shared and outlives the caller's runtime.
    pub async fn dial_for_good(&self, target: &Target) -> Result<Connection, Reason> {
        let (dialer, own) = (self.clone(), target.clone());
        pool::line(target.to_string(), async move { dialer.open(&own).await })
            .await
            .map(Connection::on)
    }

    async fn open(&self, target: &Target) -> Result<Arc<Line>, Reason> {
        let (channel, nodes, process) = match target {
            Target::Local(worker) => {
                let started = worker.start(&self.local_arguments);
                let (process, socket) =
                    started.map_err(|error| format!("cannot start it: {error}"))?;
                (self.connect_over(socket).await, 1, Some(process))
            }
            Target::Ssh { login, node } => {
                let Started { stream, nodes, process } = self.ssh.start(login, *node).await?;
                (self.connect_over(stream).await, nodes, Some(process))
            }
            Target::Remote { host, address } => {
                (self.in_time(async { Ok(self.connect(host, *address).await) }).await?, 1, None)
            }
        };
        let channel = channel.map_err(|error| self.explain_failure_to_connect(target, &error))?;
        Ok(Line::new(channel, nodes, process))
    }

    /// Asks a worker who it is, and how busy.
    pub async fn describe(&self, target: &Target) -> Result<WorkerInfo, Reason> {
        let mut connection = self.dial(target).await?;
        let described = self.in_time(async {
            let answer = connection.client.describe(DescribeRequest {}).await;
            let info = answer.map_err(|status| self.explain_refusal(target, status))?.into_inner();
            WorkerInfo::try_from(info).map_err(|invalid| invalid.to_string().into())
        });
        described.await.inspect_err(|_| connection.give_up())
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
        host: &Listener,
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

    /// Connects over the socket that a worker's process was started with. It cannot be reopened once it closes.
    async fn connect_over(
        &self,
        stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    ) -> Result<Channel, tonic::transport::Error> {
        let mut stream = Some(TokioIo::new(stream));
        let connector = tower::service_fn(move |_| {
            std::future::ready(
                stream.take().ok_or_else(|| io::Error::other("its process has ended")),
            )
        });
        self.tune(Endpoint::from_static("http://local")).connect_with_connector(connector).await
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
