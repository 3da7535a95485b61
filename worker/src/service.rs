//! The gRPC service.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use brc_common::{WorkerInfo, topology};
use brc_proto::v1::worker_service_server::{WorkerService, WorkerServiceServer};
use brc_proto::v1::{self, RunRequest, RunResponse};
use tokio::sync::{Semaphore, mpsc, watch};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status, Streaming};

use crate::access::Sources;
use crate::job::MemoryBudget;
use crate::kernel::Kernel;
use crate::metrics::Metrics;
use crate::pool::Pool;
use crate::{bandwidth, session};

/// Further jobs are refused, and their coordinators try again.
const MAX_JOBS: usize = 64;
const QUEUED_RESPONSES: usize = 4;
const MAX_MEASUREMENT: Duration = Duration::from_secs(10);

/// What all jobs of this process share.
pub struct Worker {
    pub pool: Pool,
    pub sources: Arc<Sources>,
    pub memory: Arc<MemoryBudget>,
    pub metrics: Metrics,
    /// Becomes true when the worker is told to stop.
    pub leaving: watch::Sender<bool>,
    instance: u64,
    job_slots: Arc<Semaphore>,
    measuring: Arc<Semaphore>,
}

impl Worker {
    pub fn new(pool: Pool, sources: Sources, memory_limit: u64) -> Self {
        Self {
            pool,
            sources: Arc::new(sources),
            memory: Arc::new(MemoryBudget { limit: memory_limit, used: AtomicU64::new(0) }),
            metrics: Metrics::default(),
            leaving: watch::Sender::new(false),
            instance: RandomState::new().hash_one(std::process::id()),
            job_slots: Arc::new(Semaphore::new(MAX_JOBS)),
            measuring: Arc::new(Semaphore::new(1)),
        }
    }

    pub fn jobs(&self) -> usize {
        MAX_JOBS - self.job_slots.available_permits()
    }

    /// The worker as seen by a job that runs on `pool` with `kernel`.
    pub fn info(&self, pool: &Pool, kernel: Kernel) -> WorkerInfo {
        let cpus = pool.cpus();
        let boot_id =
            std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
        WorkerInfo {
            version: env!("CARGO_PKG_VERSION").into(),
            instance: self.instance,
            host: boot_id.trim().into(),
            pid: std::process::id(),
            numa_node: topology::common_node(&cpus),
            cpus: cpus.iter().map(|cpu| cpu.id).collect(),
            threads: pool.size(),
            kernel: kernel.kind(),
            jobs: self.jobs(),
        }
    }
}

pub struct Service(Arc<Worker>);

impl Service {
    pub fn server(worker: Arc<Worker>) -> WorkerServiceServer<Self> {
        WorkerServiceServer::new(Self(worker))
            .max_decoding_message_size(brc_proto::MAX_MESSAGE_BYTES)
    }
}

#[tonic::async_trait]
impl WorkerService for Service {
    type RunStream = ReceiverStream<Result<RunResponse, Status>>;

    async fn describe(
        &self,
        _: Request<v1::DescribeRequest>,
    ) -> Result<Response<v1::DescribeResponse>, Status> {
        Ok(Response::new((&self.0.info(&self.0.pool, Kernel::fastest())).into()))
    }

    async fn run(
        &self,
        requests: Request<Streaming<RunRequest>>,
    ) -> Result<Response<Self::RunStream>, Status> {
        let full = |_| Status::resource_exhausted(format!("already serving {MAX_JOBS} jobs"));
        let slot = self.0.job_slots.clone().try_acquire_owned().map_err(full)?;
        let (worker, (responses, stream)) = (self.0.clone(), mpsc::channel(QUEUED_RESPONSES));
        tokio::spawn(async move {
            session::serve(&worker, requests.into_inner(), responses).await;
            drop(slot);
        });
        Ok(Response::new(ReceiverStream::new(stream)))
    }

    async fn measure_bandwidth(
        &self,
        request: Request<v1::MeasureBandwidthRequest>,
    ) -> Result<Response<v1::MeasureBandwidthResponse>, Status> {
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
        let memory_limit = self.0.memory.limit;
        let measured = tokio::task::spawn_blocking(move || {
            (bandwidth::measure(&pool, duration, memory_limit), turn).0
        });
        let bytes_per_second =
            measured.await.map_err(|error| Status::internal(error.to_string()))?;
        Ok(Response::new(v1::MeasureBandwidthResponse { bytes_per_second }))
    }
}
