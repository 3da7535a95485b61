//! Serves a worker on a TCP port, or on the socket that its coordinator passed to it.

use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use tokio_stream::StreamExt;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Server, ServerTlsConfig};

use crate::service::{Service, Worker};

/// A coordinator that is cut off without a word is given up on after these two, and its job freed.
const KEEPALIVE_INTERVAL: Duration = Duration::from_secs(5);
const KEEPALIVE_TIMEOUT: Duration = Duration::from_secs(20);
/// How long coordinators get to hear that their ranges are handed back.
const LEAVING_TIME: Duration = Duration::from_secs(2);

fn builder() -> Server {
    Server::builder()
        .initial_stream_window_size(brc_proto::WINDOW_BYTES)
        .initial_connection_window_size(brc_proto::WINDOW_BYTES)
}

/// Serves until SIGTERM or SIGINT.
pub async fn listen(
    worker: Arc<Worker>,
    incoming: TcpIncoming,
    tls: Option<ServerTlsConfig>,
) -> io::Result<()> {
    let mut server = builder()
        .http2_keepalive_interval(Some(KEEPALIVE_INTERVAL))
        .http2_keepalive_timeout(Some(KEEPALIVE_TIMEOUT));
    if let Some(tls) = tls {
        server = server
            .tls_config(tls)
            .map_err(|error| io::Error::other(format!("--tls-dir: {error:?}")))?;
    }
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    // Nobody need be listening to this.
    _ = writeln!(io::stdout(), "listening on {}", incoming.local_addr()?);

    let mut leaving = worker.leaving.subscribe();
    let serving = server
        .add_service(Service::server(worker.clone()))
        .serve_with_incoming_shutdown(incoming.with_nodelay(Some(true)), async move {
            _ = leaving.changed().await
        });
    let leave = async {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
        tracing::info!(jobs = worker.jobs(), "stopping; unfinished ranges are handed back");
        worker.leaving.send_replace(true);
        tokio::time::sleep(LEAVING_TIME).await;
    };
    tokio::select! {
        served = serving => served.map_err(io::Error::other),
        () = leave => Ok(()),
    }
}

/// Serves the one connection that is standard input. It closes when the coordinator ends, however that happens.
pub async fn serve_standard_input(worker: Arc<Worker>) -> io::Result<()> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    socket.set_nonblocking(true)?;
    let connection =
        tokio_stream::once(tokio::net::UnixStream::from_std(socket)?).map(io::Result::Ok);
    let serving = builder().add_service(Service::server(worker));
    tokio::spawn(serving.serve_with_incoming(connection.chain(tokio_stream::pending())));
    tokio::task::spawn_blocking(wait_for_hang_up).await?
}

fn wait_for_hang_up() -> io::Result<()> {
    use rustix::event::{PollFd, PollFlags, poll};

    let input = io::stdin();
    rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&input, PollFlags::HUP)], None))?;
    Ok(())
}
