//! Stands between a coordinator and a real worker, and lets a test hold, change or drop each message.

use std::sync::mpsc::{Receiver, Sender, channel};

use brc_proto::v1::run_request::Request;
use brc_proto::v1::run_response::Response;
use brc_proto::v1::worker_service_client::WorkerServiceClient;
use brc_proto::v1::worker_service_server::{WorkerService, WorkerServiceServer};
use brc_proto::v1::{self, RunRequest, RunResponse};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;
use tonic::{Status, Streaming};

use super::run::PATIENCE;
use crate::support::Worker;

#[derive(Clone, Debug)]
pub enum Message {
    Request(Request),
    Response(Response),
    /// Either side ended the call.
    End(Status),
}

impl Message {
    pub fn is_range(&self) -> bool {
        matches!(self, Self::Request(Request::Range(_)))
    }

    pub fn is_summary(&self) -> bool {
        matches!(self, Self::Response(Response::Summary(_)))
    }

    pub fn first_segment(&mut self) -> Option<&mut v1::Segment> {
        match self {
            Self::Request(Request::Range(range)) => range.segments.first_mut(),
            _ => None,
        }
    }
}

/// Stops when dropped.
pub struct Relay {
    pub address: String,
    calls: Receiver<Call>,
    _stop: oneshot::Sender<()>,
}

impl Relay {
    pub fn to(worker: &Worker) -> Self {
        let ((accepted, calls), (stop, stopped)) = (channel(), oneshot::channel());
        let service = Service { worker: format!("http://{}", worker.address), accepted };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let incoming =
            runtime.block_on(async { TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap() });
        let address = incoming.local_addr().unwrap().to_string();
        std::thread::spawn(move || {
            let server = Server::builder().add_service(WorkerServiceServer::new(service));
            runtime.spawn(server.serve_with_incoming(incoming.with_nodelay(Some(true))));
            _ = runtime.block_on(stopped);
        });
        Self { address, calls, _stop: stop }
    }

    /// The coordinator's next call. Nothing passes until the test says so.
    pub fn accept(&self) -> Call {
        self.calls.recv_timeout(PATIENCE).expect("the coordinator did not call")
    }
}

/// Dropping it ends the call.
pub struct Call {
    messages: Receiver<Message>,
    to_worker: UnboundedSender<RunRequest>,
    to_coordinator: UnboundedSender<Result<RunResponse, Status>>,
}

impl Call {
    /// The other side may be gone.
    pub fn pass(&self, message: Message) {
        match message {
            Message::Request(request) => {
                _ = self.to_worker.send(RunRequest { request: Some(request) })
            }
            Message::Response(response) => {
                _ = self.to_coordinator.send(Ok(RunResponse { response: Some(response) }))
            }
            Message::End(status) => _ = self.to_coordinator.send(Err(status)),
        }
    }

    /// Passes messages on, and keeps the first that is wanted, unless the call ends first.
    fn find(&self, mut is_wanted: impl FnMut(&mut Message) -> bool) -> Option<Message> {
        loop {
            let mut message = self.messages.recv_timeout(PATIENCE).ok()?;
            if is_wanted(&mut message) {
                return Some(message);
            }
            let is_last = matches!(message, Message::End(_));
            self.pass(message);
            if is_last {
                return None;
            }
        }
    }

    #[track_caller]
    pub fn hold(&self, is_wanted: impl FnMut(&mut Message) -> bool) -> Message {
        self.find(is_wanted).expect("the message never came")
    }

    /// Passes everything else on, in the background.
    pub fn release(self) {
        std::thread::spawn(move || self.find(|_| false));
    }
}

struct Service {
    worker: String,
    accepted: Sender<Call>,
}

async fn collect<T>(mut stream: Streaming<T>, wrap: fn(T) -> Message, messages: Sender<Message>) {
    let end = loop {
        match stream.message().await {
            Ok(Some(message)) => _ = messages.send(wrap(message)),
            Ok(None) => break Status::unavailable("the call has ended"),
            Err(status) => break status,
        }
    };
    _ = messages.send(Message::End(end));
}

#[tonic::async_trait]
impl WorkerService for Service {
    type RunStream = UnboundedReceiverStream<Result<RunResponse, Status>>;

    async fn run(
        &self,
        requests: tonic::Request<Streaming<RunRequest>>,
    ) -> Result<tonic::Response<Self::RunStream>, Status> {
        let ((to_worker, upstream), (to_coordinator, downstream)) =
            (unbounded_channel(), unbounded_channel());
        let client = WorkerServiceClient::connect(self.worker.clone()).await;
        let mut client = client.map_err(|error| Status::unavailable(error.to_string()))?;
        let responses = client.run(UnboundedReceiverStream::new(upstream)).await?.into_inner();
        let (sender, messages) = channel();
        let request = |message: RunRequest| Message::Request(message.request.unwrap());
        let response = |message: RunResponse| Message::Response(message.response.unwrap());
        tokio::spawn(collect(requests.into_inner(), request, sender.clone()));
        tokio::spawn(collect(responses, response, sender));
        _ = self.accepted.send(Call { messages, to_worker, to_coordinator });
        Ok(tonic::Response::new(downstream.into()))
    }

    async fn describe(
        &self,
        _: tonic::Request<v1::DescribeRequest>,
    ) -> Result<tonic::Response<v1::DescribeResponse>, Status> {
        Err(Status::unimplemented(""))
    }

    async fn inquire(
        &self,
        _: tonic::Request<v1::InquireRequest>,
    ) -> Result<tonic::Response<v1::InquireResponse>, Status> {
        Err(Status::unimplemented("a relay has no files"))
    }

    async fn measure_bandwidth(
        &self,
        _: tonic::Request<v1::MeasureBandwidthRequest>,
    ) -> Result<tonic::Response<v1::MeasureBandwidthResponse>, Status> {
        Err(Status::unimplemented(""))
    }
}
