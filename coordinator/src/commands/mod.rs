//! The command line. Each command turns its flags into settings once, and then does its work.

mod certs;
mod count;
mod execution;
mod run;
mod scale;
mod status;

use std::process::ExitCode;

use brc_common::logging::LogFormat;
use clap::{Parser, Subcommand};

use crate::error::{Error, Result};
use crate::generate::{GenerateArgs, Generator};
use crate::output::Destination;
use crate::{cleanup, console};

/// Exact count, min, mean and max for each key of huge delimited text files.
#[derive(Parser)]
#[command(name = "brc-coord", version, propagate_version = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Show no progress bar and no notes, except about rows that were left out
    #[arg(short, long, global = true, help_heading = "Messages")]
    quiet: bool,
    /// Write messages as text, or as one JSON object a line
    #[arg(
        long,
        global = true,
        env = "BRC_LOG_FORMAT",
        value_name = "FORMAT",
        default_value = "text",
        help_heading = "Messages"
    )]
    log_format: LogFormat,
}

#[derive(Subcommand)]
enum Command {
    /// Aggregate files
    Run(Box<run::RunArgs>),
    /// Print the number of newlines, as `wc -l` counts them
    Count(Box<count::CountArgs>),
    /// Write random `name;12.3` rows
    Generate(GenerateArgs),
    /// Measure throughput against memory bandwidth, by threads and workers
    Scale(Box<scale::ScaleArgs>),
    /// Print a line for each worker: version, node, CPUs, kernel and load
    Status(status::StatusArgs),
    /// Make a new CA, with worker and coordinator certificates
    Certs(certs::CertsArgs),
}

/// Runs `brc-coord`.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    console::init(cli.quiet, cli.log_format);
    let job_id = execution::new_job_id();
    let _span = tracing::error_span!("job", job = format!("{job_id:016x}")).entered();
    let ended = execute(cli.command, job_id);
    cleanup::finish();
    ExitCode::from(ended.inspect_err(console::error).map_or_else(|error| error.exit_code(), |()| 0))
}

fn execute(command: Command, job_id: u64) -> Result<()> {
    cleanup::on_interrupt()
        .map_err(|error| Error::Io(format!("cannot handle signals: {error}")))?;
    match command {
        Command::Run(args) => run::execute(&args, job_id),
        Command::Count(args) => count::execute(&args, job_id),
        Command::Scale(args) => scale::execute(&args, job_id),
        Command::Status(args) => status::execute(&args),
        Command::Certs(args) => certs::execute(&args),
        Command::Generate(args) => {
            let generator = Generator::new(&args)?;
            Destination::open(args.output.as_deref())?.finish(|file| generator.write_to(file))
        }
    }
}
