//! The worker's command lines.

use std::io::{self, Write};
use std::net::{SocketAddr, ToSocketAddrs};
use std::os::fd::RawFd;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use brc_coordinator::GUEST_MEMORY_LIMIT;
use brc_coordinator::cluster::{self, LOCAL_WORKER_COMMAND, LocalWorker, SSH_WORKER_COMMAND};
use brc_source::Location;
use brc_source::Root;
use brc_source::host::memory;
use brc_source::host::topology::{self, Cpu};
use brc_source::spill::Allowance;
use brc_source::sys::SharedMemory;
use brc_worker::{Access, Audience, Worker};
use clap::Parser;
use clap::builder::FalseyValueParser;
use tracing::Level;

use crate::flags::TempDir;
use crate::logging::{self, LogFormat};
use crate::messages::{Shown, harmless};
use crate::units;

const DEFAULT_MONITOR_PORT: u16 = 7172;

/// Scans parts of files for brc-coord.
#[derive(Parser)]
#[command(
    name = "brc-worker",
    version,
    mut_args = |arg| arg.hide_env_values(true),
    after_help = "Example:\n  brc-worker --listen 0.0.0.0:7171 --root /data --tls-dir certs"
)]
struct Args {
    /// Address to serve on; port 0 picks a free port
    #[arg(long, env = "BRC_LISTEN", value_name = "ADDR", value_parser = address_or_host(brc_proto::DEFAULT_PORT))]
    listen: SocketAddr,
    /// Open only regular files beneath this folder
    #[arg(long, env = "BRC_ROOT", value_name = "DIR", required_unless_present = "allow_s3")]
    root: Option<PathBuf>,
    /// Read objects beneath these s3://bucket/prefix locations, with this process's AWS_* settings
    #[arg(long, env = "BRC_ALLOW_S3", value_name = "PREFIXES", value_delimiter = ',')]
    allow_s3: Vec<Location>,
    /// What --each-host calls this host [default: its name in the hosts file, or its address]
    #[arg(long, env = "BRC_HOST_NAME", value_name = "NAME", value_parser = host_name)]
    host_name: Option<String>,
    /// Keep to this NUMA node's CPUs and memory [default: every permitted CPU]
    #[arg(long, env = "BRC_NUMA_NODE", value_name = "N", help_heading = "Resources")]
    numa_node: Option<u32>,
    /// Scanning threads [default: one for each CPU, within the cgroup's quota]
    #[arg(short = 'j', long, env = "BRC_THREADS", value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096), help_heading = "Resources")]
    threads: Option<u16>,
    /// Memory for all jobs; what does not fit is spilled [default: 60% of the machine's or cgroup's]
    #[arg(long, env = "BRC_MEMORY_LIMIT", value_name = "BYTES", value_parser = units::parse_size, help_heading = "Resources")]
    memory_limit: Option<u64>,
    #[command(flatten, next_help_heading = "Resources")]
    temp_dir: TempDir,
    /// Require mutual TLS, with the folder that `brc-coord certs` wrote
    #[arg(long, env = "BRC_TLS_DIR", value_name = "DIR", help_heading = "Security")]
    tls_dir: Option<PathBuf>,
    /// Without TLS, serve other hosts and other users: anyone who can connect can read what is under --root and --allow-s3
    #[arg(long, env = "BRC_INSECURE", value_parser = FalseyValueParser::new(), help_heading = "Security")]
    insecure: bool,
    /// Also serve gRPC health and Prometheus /metrics here, without TLS; it tells nothing of the data
    #[arg(long, env = "BRC_MONITOR", value_name = "ADDR", value_parser = address_or_host(DEFAULT_MONITOR_PORT), help_heading = "Monitoring")]
    monitor: Option<SocketAddr>,
    /// Log as text, or as one JSON object a line
    #[arg(
        long,
        env = "BRC_LOG_FORMAT",
        value_name = "FORMAT",
        default_value = "text",
        help_heading = "Monitoring"
    )]
    log_format: LogFormat,
    /// Log only warnings and errors
    #[arg(short, long, help_heading = "Monitoring")]
    quiet: bool,
}

/// What a coordinator passes to a worker that it starts.
#[derive(Parser)]
struct LocalArgs {
    #[arg(long, value_delimiter = ',')]
    cpus: Vec<usize>,
    #[arg(long)]
    threads: usize,
    /// An inherited descriptor.
    #[arg(long)]
    shared_memory: Option<RawFd>,
    #[arg(long, allow_hyphen_values = true)]
    temp_dir: Option<PathBuf>,
    #[arg(long)]
    log_format: LogFormat,
}

/// What `start.sh` passes to a worker that it starts.
#[derive(Parser)]
struct SshArgs {
    /// Only say which release this is.
    #[arg(long)]
    release: bool,
    #[arg(long, default_value = "")]
    token: String,
    /// Counts this host's NUMA nodes from 0.
    #[arg(long, default_value = "0")]
    node: usize,
    /// This host has other work, which comes first.
    #[arg(long)]
    guest: bool,
    #[command(flatten)]
    temp_dir: TempDir,
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Runs `brc-worker`.
pub fn main() -> ExitCode {
    brc_source::sys::avoid_name_service_plugins();
    serve_if_started_by_coordinator().unwrap_or_else(|| {
        exit_code(listen(crate::console::arguments_or_exit(Parser::try_parse())))
    })
}

/// What `brc-worker` accepts, for completions and man pages.
pub fn command_line() -> clap::Command {
    <Args as clap::CommandFactory>::command()
}

/// Runs a worker for the coordinator that started this process, if the first argument is such a subcommand.
pub fn serve_if_started_by_coordinator() -> Option<ExitCode> {
    let arguments = || std::env::args_os().skip(1);
    Some(exit_code(match arguments().next()?.to_str()? {
        LOCAL_WORKER_COMMAND => serve_parent(LocalArgs::parse_from(arguments())),
        SSH_WORKER_COMMAND => serve_over_ssh(SshArgs::parse_from(arguments())),
        _ => return None,
    }))
}

fn exit_code(ended: Result<(), Error>) -> ExitCode {
    let Err(error) = ended else { return ExitCode::SUCCESS };
    _ = writeln!(io::stderr(), "error: {}", harmless(&error.to_string()));
    ExitCode::from(if matches!(error, Error::Usage(_)) { 2 } else { 3 })
}

fn listen(args: Args) -> Result<(), Error> {
    logging::init(args.log_format, if args.quiet { Level::WARN } else { Level::INFO });
    if args.insecure && args.tls_dir.is_some() {
        return Err(Error::Usage("give --tls-dir or --insecure, not both".into()));
    }
    if !args.listen.ip().is_loopback() && args.tls_dir.is_none() && !args.insecure {
        return Err(Error::Usage(format!(
            "other hosts can reach {}; give --tls-dir (see `brc-coord certs`), or --insecure on a network that you trust",
            args.listen
        )));
    }
    let is_open = args.insecure || args.tls_dir.is_some();
    let audience = if is_open { Audience::Anyone } else { Audience::OwnUser };
    if !is_open && !Audience::can_be_told() {
        return Err(Error::Usage(
            "this system does not say which user has connected; give --tls-dir (see `brc-coord certs`), or --insecure if you trust all of its users".into(),
        ));
    }
    let tls = args.tls_dir.as_deref().map(brc_proto::tls::worker_config).transpose();
    let tls = tls.map_err(|error| Error::Usage(error.to_string()))?;
    let cpus = cpus_of_node(args.numa_node)?;
    let threads = args.threads.map_or_else(|| topology::parallelism().min(cpus.len()), usize::from);
    let memory_limit = args.memory_limit.unwrap_or_else(memory::default_limit);
    brc_source::sys::fit_allocator_to(memory_limit);
    let open = |root: &Path| {
        Root::new(root).map_err(|error| Error::Usage(format!("--root {}: {error}", root.shown())))
    };
    let (root, prefixes) = (args.root.as_deref().map(open).transpose()?, args.allow_s3);
    let folder = root.as_ref().map(|root| root.path().shown());
    let allow_s3 = prefixes.iter().map(Location::to_string).reduce(|all, next| all + "," + &next);
    let temp_dir = args.temp_dir.folder().map(std::path::absolute).transpose()?;
    let allowance = Allowance { memory: memory_limit, folder: temp_dir };
    // Relative paths of `--each-host` start in the current folder, so move into `--root` if it lies outside.
    if let Some(root) = root.as_ref().filter(|root| root.admit(".".as_ref()).is_err()) {
        std::env::set_current_dir(root.path())?;
    }
    if let Some(folder) = allowance.folder_in_memory() {
        tracing::warn!(
            "{} is in memory, so spilling there frees none; give --temp-dir a folder on a disk",
            folder.shown()
        );
    }
    let mut worker = Worker::start(&cpus, threads, Access::Confined { root, prefixes }, allowance)?;
    worker.host_name = args.host_name;

    let info = worker.info();
    let (cpus, root) = (topology::format_list(&info.cpus), folder.map(tracing::field::display));
    tracing::info!(cpus, threads, numa_node = info.numa_node, kernel = %info.kernel, memory_limit, root, allow_s3, "ready");
    if info.numa_node.is_none() {
        tracing::warn!(
            "these CPUs span NUMA nodes; one worker for each --numa-node keeps memory local"
        );
    }
    run(brc_worker::listen(worker.into(), args.listen, tls, audience, args.monitor))
}

fn serve_parent(args: LocalArgs) -> Result<(), Error> {
    logging::init(args.log_format, Level::ERROR);
    let mut cpus = topology::permitted_cpus();
    cpus.retain(|cpu| args.cpus.contains(&cpu.id));
    if cpus.is_empty() || args.threads == 0 {
        return Err(Error::Usage("a worker needs a permitted CPU and a thread".into()));
    }
    let shared = args.shared_memory.map(SharedMemory::attach).transpose()?.unwrap_or_default();
    // The job brings its own memory limit.
    let allowance = Allowance { memory: u64::MAX, folder: args.temp_dir };
    let worker = Worker::start(&cpus, args.threads, Access::Local { shared }, allowance)?;
    run(brc_worker::serve_standard_input(worker.into()))
}

fn serve_over_ssh(args: SshArgs) -> Result<(), Error> {
    const LOWEST_PRIORITY: i32 = 19;
    if args.release {
        return Ok(writeln!(io::stdout(), "{}", cluster::release())?);
    }
    logging::init(LogFormat::Text, Level::ERROR);
    if args.guest {
        // On Linux, priority is set per thread. Threads that this one starts inherit it.
        rustix::process::setpriority_process(None, LOWEST_PRIORITY).map_err(io::Error::from)?;
    }
    let workers = LocalWorker::plan(None, None);
    let own =
        workers.get(args.node).ok_or(Error::Usage("this host has no such NUMA node".into()))?;
    let allowance = Allowance {
        memory: memory::default_limit() / workers.len() as u64,
        folder: args.temp_dir.folder(),
    };
    brc_source::sys::fit_allocator_to(if args.guest {
        GUEST_MEMORY_LIMIT
    } else {
        allowance.memory
    });
    let worker = Worker::start(
        &own.cpus,
        own.threads,
        Access::Local { shared: Default::default() },
        allowance,
    )?;
    write!(io::stdout(), "{}", cluster::greeting(&args.token, workers.len()))?;
    run(brc_worker::serve_standard_streams(worker.into()))
}

fn run(serve: impl Future<Output = io::Result<()>>) -> Result<(), Error> {
    crate::cleanup::survive_full_files()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(serve);
    runtime.shutdown_background();
    Ok(served?)
}

fn host_name(text: &str) -> Result<String, &'static str> {
    cluster::is_name(text)
        .then(|| text.into())
        .ok_or("expected letters, digits, dots, dashes and underscores")
}

fn cpus_of_node(node: Option<u32>) -> Result<Vec<Cpu>, Error> {
    let permitted = topology::permitted_cpus();
    let Some(node) = node else { return Ok(permitted) };
    let cpus: Vec<Cpu> = permitted.iter().copied().filter(|cpu| cpu.node == node).collect();
    if cpus.is_empty() {
        let nodes: Vec<usize> =
            permitted.chunk_by(|a, b| a.node == b.node).map(|cpus| cpus[0].node as usize).collect();
        let nodes = topology::format_list(&nodes);
        return Err(Error::Usage(format!(
            "--numa-node {node} has no CPU that this process may use; these do: {nodes}"
        )));
    }
    Ok(cpus)
}

fn address_or_host(default_port: u16) -> impl Fn(&str) -> Result<SocketAddr, String> + Clone {
    move |text| {
        let resolved = text
            .to_socket_addrs()
            .or_else(|_| (text.trim_matches(['[', ']']), default_port).to_socket_addrs());
        resolved
            .ok()
            .and_then(|mut addresses| addresses.next())
            .ok_or_else(|| format!("expected HOST:PORT, such as 127.0.0.1:{default_port}"))
    }
}
