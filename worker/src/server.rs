//! Serves a worker on a TCP port, on the socket that its coordinator passed to it, or over ssh.

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::SocketAddr;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::oneshot;
use tokio_stream::{Stream, StreamExt};
use tonic::service::{InterceptorLayer, Routes};
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Server, ServerTlsConfig};
use tonic::{Request, Status};
use tonic_health::ServingStatus;

use crate::connections::{Connection, Connections, Use};
use crate::health::Health;
use crate::monitor;
use crate::service::Service;
use crate::users::{self, Audience};
use crate::worker::Worker;

/// A coordinator that does not answer pings is dropped after this interval plus the timeout, and its job is freed.
const KEEPALIVE_INTERVAL: Duration = Duration::from_secs(5);
const KEEPALIVE_TIMEOUT: Duration = Duration::from_secs(20);
/// How long coordinators get to hear that their ranges are handed back.
const LEAVING_TIME: Duration = Duration::from_secs(2);
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

fn builder() -> Server {
    Server::builder()
        .initial_stream_window_size(brc_proto::WINDOW_BYTES)
        .initial_connection_window_size(brc_proto::WINDOW_BYTES)
        .max_frame_size(brc_proto::FRAME_BYTES)
}

/// Serves until SIGTERM or SIGINT.
pub async fn listen(
    worker: Arc<Worker>,
    address: SocketAddr,
    tls: Option<ServerTlsConfig>,
    audience: Audience,
    monitor_address: Option<SocketAddr>,
) -> io::Result<()> {
    let mut server = with_keepalive(builder());
    if let Some(tls) = tls {
        server = server
            .tls_config(tls)
            .map_err(|error| io::Error::other(format!("--tls-dir: {error:?}")))?;
    }
    let (incoming, monitor) = (bind(address)?, monitor_address.map(bind).transpose()?);
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let health = Health::default();
    health.set(ServingStatus::Serving).await;
    announce("listening", &incoming)?;
    monitor.iter().try_for_each(|monitor| announce("monitoring", monitor))?;

    let mut leaving = worker.leaving.subscribe();
    let routes = Routes::new(Service::server(worker.clone()));
    let serving = server
        .layer(InterceptorLayer::new(touch))
        .add_routes(health.add_to(routes, &[brc_proto::DESCRIPTORS]))
        .serve_with_incoming_shutdown(patiently(incoming, audience), async move {
            _ = leaving.changed().await
        });
    // Probes get their answer for as long as the last job takes to leave.
    let (finish, finished) = oneshot::channel();
    let serving = async { serving.await.map(|()| _ = finish.send(())) };
    let monitoring = async {
        let Some(incoming) = monitor else { return Ok(()) };
        with_keepalive(Server::builder())
            .accept_http1(true)
            .layer(InterceptorLayer::new(touch))
            .add_routes(health.add_to(monitor::router(worker.clone()).into(), &[]))
            .serve_with_incoming_shutdown(patiently(incoming, Audience::Anyone), async {
                _ = finished.await
            })
            .await
    };
    let leave = async {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
        tracing::info!(jobs = worker.jobs(), "stopping; unfinished ranges are handed back");
        health.set(ServingStatus::NotServing).await;
        worker.leaving.send_replace(true);
        tokio::time::sleep(LEAVING_TIME).await;
    };
    tokio::select! {
        served = async { tokio::try_join!(serving, monitoring) } => served.map(drop).map_err(io::Error::other),
        () = leave => Ok(()),
    }
}

fn with_keepalive(server: Server) -> Server {
    server
        .http2_keepalive_interval(Some(KEEPALIVE_INTERVAL))
        .http2_keepalive_timeout(Some(KEEPALIVE_TIMEOUT))
}

fn bind(address: SocketAddr) -> io::Result<TcpIncoming> {
    let incoming = TcpIncoming::bind(address)
        .map_err(|error| io::Error::other(format!("cannot listen on {address}: {error}")))?;
    Ok(incoming.with_nodelay(Some(true)))
}

/// Accepts connections, and pauses after an error. tonic would retry at once, and spin while descriptors are short.
fn patiently(
    incoming: TcpIncoming,
    audience: Audience,
) -> impl Stream<Item = io::Result<Connection>> {
    let connections = Connections::default();
    tokio::spawn(connections.clone().watch());
    let accepted = incoming.then(move |accepted| async move {
        if accepted.is_err() {
            tokio::time::sleep(ACCEPT_PAUSE).await;
        }
        let stream = accepted?;
        let (theirs, ours) = (stream.peer_addr()?, stream.local_addr()?);
        let is_served = audience == Audience::Anyone
            || tokio::task::spawn_blocking(move || users::is_trusted(theirs, ours)).await?;
        io::Result::Ok((stream, is_served))
    });
    accepted.map(move |accepted| {
        accepted.map(|(stream, is_served)| connections.admit(stream, is_served))
    })
}

fn touch(request: Request<()>) -> Result<Request<()>, Status> {
    Use::of(request.extensions()).inspect(|used| used.touch());
    Ok(request)
}

fn announce(purpose: &str, incoming: &TcpIncoming) -> io::Result<()> {
    // A write error is ignored, as standard output may be closed.
    _ = writeln!(io::stdout(), "{purpose} on {}", incoming.local_addr()?);
    Ok(())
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

/// Serves the one connection that ssh carries on standard input and output, until that ends or falls silent.
pub async fn serve_standard_streams(worker: Arc<Worker>) -> io::Result<()> {
    // Standard input and output may be shared with other processes, so they must stay in blocking mode. Threads of
    // their own copy between them and a socket pair.
    let [mut input, mut output] =
        [io::stdin().as_fd().try_clone_to_owned()?, io::stdout().as_fd().try_clone_to_owned()?]
            .map(File::from);
    let (mut inward, served) = UnixStream::pair()?;
    let mut outward = inward.try_clone()?;
    served.set_nonblocking(true)?;
    let connection =
        tokio_stream::once(tokio::net::UnixStream::from_std(served)?).map(io::Result::Ok);
    let serving = with_keepalive(builder()).add_service(Service::server(worker));
    tokio::spawn(serving.serve_with_incoming(connection.chain(tokio_stream::pending())));
    tokio::select! {
        _ = tokio::task::spawn_blocking(move || pass_on(&mut input, &mut inward)) => Ok(()),
        _ = tokio::task::spawn_blocking(move || pass_on(&mut outward, &mut output)) => Ok(()),
    }
}

/// Unlike `io::copy`, it never splices, which would hold a pipe's lock while it waits for the next bytes.
fn pass_on(from: &mut impl Read, to: &mut impl Write) -> io::Result<()> {
    let mut buffer = vec![0; 256 << 10];
    loop {
        match from.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(length) => to.write_all(&buffer[..length])?,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

fn wait_for_hang_up() -> io::Result<()> {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};

    // It asks anew each second, as macOS can forget the request once data has arrived.
    let (input, second) = (io::stdin(), Timespec { tv_sec: 1, tv_nsec: 0 });
    let ask = || poll(&mut [PollFd::new(&input, PollFlags::HUP)], Some(&second));
    while rustix::io::retry_on_intr(ask)? == 0 {}
    Ok(())
}
