//! The gRPC service.

use std::sync::Arc;

use std::time::Duration;

use brc_proto::v1::worker_service_server::{WorkerService, WorkerServiceServer};
use brc_proto::v1::{self, RunRequest, RunResponse};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status, Streaming};

use crate::connections::Use;
use crate::worker::{MAX_JOBS, Worker};
use crate::{bandwidth, session};

const QUEUED_RESPONSES: usize = 4;
const MAX_MEASUREMENT: Duration = Duration::from_secs(10);

pub struct Service(Arc<Worker>);

impl Service {
    pub fn server(worker: Arc<Worker>) -> WorkerServiceServer<Self> {
        WorkerServiceServer::new(Self(worker))
            .max_decoding_message_size(brc_proto::MAX_MESSAGE_BYTES)
    }
}

fn permit<T>(request: &Request<T>) -> Result<(), Status> {
    if Use::of(request.extensions()).is_none_or(Use::is_served) {
        return Ok(());
    }
    tracing::warn!("refused a call from another user of this host");
    Err(Status::permission_denied("this worker serves only its own user and root"))
}

#[tonic::async_trait]
impl WorkerService for Service {
    type RunStream = ReceiverStream<Result<RunResponse, Status>>;

    async fn describe(
        &self,
        request: Request<v1::DescribeRequest>,
    ) -> Result<Response<v1::DescribeResponse>, Status> {
        permit(&request)?;
        Ok(Response::new((&self.0.info()).into()))
    }

    async fn run(
        &self,
        requests: Request<Streaming<RunRequest>>,
    ) -> Result<Response<Self::RunStream>, Status> {
        permit(&requests)?;
        let full = |_| Status::resource_exhausted(format!("already serving {MAX_JOBS} jobs"));
        let slot = self.0.job_slots.clone().try_acquire_owned().map_err(full)?;
        let (worker, (responses, stream)) = (self.0.clone(), mpsc::channel(QUEUED_RESPONSES));
        let hold = Use::of(requests.extensions()).map(Use::hold);
        tokio::spawn(async move {
            session::serve(&worker, requests.into_inner(), responses).await;
            drop((slot, hold));
        });
        Ok(Response::new(ReceiverStream::new(stream)))
    }

    async fn inquire(
        &self,
        request: Request<v1::InquireRequest>,
    ) -> Result<Response<v1::InquireResponse>, Status> {
        permit(&request)?;
        let (worker, hold) = (self.0.clone(), Use::of(request.extensions()).map(Use::hold));
        let slot = worker.inquiry_slots.clone().acquire_owned().await;
        let answered = tokio::task::spawn_blocking(move || {
            let _held = (slot, hold);
            let no_root = |_| Status::failed_precondition("it has no --root, so it reads no files");
            let root = worker.sources.access.root().map_err(no_root)?;
            let disk = brc_inquiry::Disk { root, s3: &worker.sources.s3, windows: &worker.windows };
            Ok(Response::new(brc_inquiry::serve(disk, request.get_ref())?))
        });
        answered.await.map_err(|error| Status::internal(error.to_string()))?
    }

    async fn measure_bandwidth(
        &self,
        request: Request<v1::MeasureBandwidthRequest>,
    ) -> Result<Response<v1::MeasureBandwidthResponse>, Status> {
        permit(&request)?;
        let v1::MeasureBandwidthRequest { threads, milliseconds } = request.into_inner();
        let duration = Duration::from_millis(milliseconds.into());
        if threads == 0 || duration > MAX_MEASUREMENT {
            return Err(Status::invalid_argument(
                "a measurement needs a thread, and at most ten seconds",
            ));
        }
        let turn = self.0.measuring.clone().acquire_owned().await;
        let pool = self
            .0
            .pool
            .at_most(Some(threads as usize))
            .map_err(|error| Status::internal(error.to_string()))?;
        let memory_limit = self.0.memory.allowance.memory;
        let measured = tokio::task::spawn_blocking(move || {
            (bandwidth::measure(&pool, duration, memory_limit), turn).0
        });
        let bytes_per_second =
            measured.await.map_err(|error| Status::internal(error.to_string()))?;
        Ok(Response::new(v1::MeasureBandwidthResponse { bytes_per_second }))
    }
}
