//! The gRPC protocol between the coordinator and its workers.
