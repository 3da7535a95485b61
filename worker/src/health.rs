//! The standard gRPC services by which operators and their tools look at a worker.

use brc_proto::v1::worker_service_server::SERVICE_NAME;
use tonic::service::Routes;
use tonic_health::ServingStatus;
use tonic_health::pb::health_server::HealthServer;
use tonic_health::server::{HealthReporter, HealthService};
use tonic_reflection::server::Builder;

/// One status, for every port.
#[derive(Default)]
pub struct Health(HealthReporter);

impl Health {
    pub async fn set(&self, status: ServingStatus) {
        // The empty name stands for the whole server, and is what probes ask about.
        for service in ["", SERVICE_NAME] {
            self.0.set_service_status(service, status).await;
        }
    }

    /// Adds health to `routes`, and reflection of it and of the services in `descriptors`.
    pub fn add_to(&self, routes: Routes, descriptors: &[&[u8]]) -> Routes {
        const BUILT_IN: &str = "the descriptors are compiled in";
        let reflection = || {
            let health = Builder::configure()
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET);
            descriptors.iter().copied().fold(health, Builder::register_encoded_file_descriptor_set)
        };
        routes
            .add_service(HealthServer::new(HealthService::from_health_reporter(self.0.clone())))
            .add_service(reflection().build_v1().expect(BUILT_IN))
            // Many clients still know only this version.
            .add_service(reflection().build_v1alpha().expect(BUILT_IN))
    }
}
