//! The command line. Each command turns its flags into settings once, and then does its work.

mod answering;
mod certs;
mod count;
mod describe;
mod examples;
mod following;
mod manual;
mod merge;
mod run;
mod scale;
mod scanning;
mod sql;
mod statistics;
mod status;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, Parser, Subcommand};

use crate::error::{Error, Result};
use crate::generate::{GenerateArgs, Generator};
use crate::logging::LogFormat;
use crate::output::Outputs;
use crate::{cleanup, console, flags, worker};

/// Groups and aggregates huge tables and logs, exactly.
#[derive(Parser)]
#[command(name = "brc-coord", version, propagate_version = true, after_help = examples::OVERVIEW)]
#[command(mut_args = hide_env_value, mut_subcommands = |command| command.mut_args(hide_env_value))]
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

/// Help then shows `[env: NAME]`, not `[env: NAME=]`.
fn hide_env_value(arg: clap::Arg) -> clap::Arg {
    arg.hide_env_values(true)
}

#[derive(Subcommand)]
enum Command {
    /// Print statistics for each key of the files
    #[command(after_help = examples::RUN)]
    Run(Box<run::RunArgs>),
    /// Run one SELECT statement over the files
    #[command(after_help = examples::SQL)]
    Sql(Box<sql::SqlArgs>),
    /// Print a row for each column: its type, counts, extremes and mean
    #[command(after_help = examples::DESCRIBE)]
    Describe(Box<describe::DescribeArgs>),
    /// Print the result of saved states, or join them into one
    #[command(after_help = examples::MERGE)]
    Merge(Box<merge::MergeArgs>),
    /// Print the number of newlines, as `wc -l` counts them
    #[command(after_help = examples::COUNT)]
    Count(Box<count::CountArgs>),
    /// Write random `name;12.3` rows
    #[command(after_help = examples::GENERATE)]
    Generate(GenerateArgs),
    /// Measure throughput against memory bandwidth, by threads and workers
    #[command(after_help = examples::SCALE)]
    Scale(Box<scale::ScaleArgs>),
    /// Print a line for each worker: version, node, CPUs, kernel and load
    #[command(after_help = examples::STATUS)]
    Status(status::StatusArgs),
    /// Make a new CA, with worker and coordinator certificates
    Certs(certs::CertsArgs),
    /// Print a shell's completion script for brc-coord, brc or brc-worker
    #[command(after_help = examples::COMPLETIONS)]
    Completions(manual::CompletionsArgs),
    /// Print a man page, or write them all
    #[command(after_help = examples::MAN)]
    Man(manual::ManArgs),
}

/// A file in place of a command is described. Any other word there is a mistyped command.
fn parse(arguments: Vec<OsString>) -> std::result::Result<Cli, clap::Error> {
    let error = match Cli::try_parse_from(&arguments) {
        Ok(cli) => return Ok(cli),
        Err(error) => error,
    };
    let is_file = |word: &str| {
        word == "-" || word.contains(['/', '.', '*']) || std::path::Path::new(word).exists()
    };
    let words = || arguments.iter().skip(1).map(|word| word.to_string_lossy());
    let lacks_command = match error.get(ContextKind::InvalidSubcommand) {
        Some(ContextValue::String(word)) => is_file(word),
        // A flag may come before the file.
        _ => {
            error.kind() == ErrorKind::UnknownArgument
                && words().any(|word| is_file(&word))
                && !words().any(|word| Command::has_subcommand(&word))
        }
    };
    if !lacks_command {
        return Err(error);
    }
    let with = |command: &str| {
        let mut arguments = arguments.clone();
        arguments.insert(1, command.into());
        Cli::try_parse_from(arguments)
    };
    with("describe").map_err(|error| match with("run") {
        Ok(_) => Cli::command().error(
            ErrorKind::MissingSubcommand,
            "a file alone is described, but these flags ask a question; put `run` before them",
        ),
        Err(_) => error,
    })
}

/// Runs `brc-coord`, which also serves as its own local worker.
pub fn main() -> ExitCode {
    brc_source::sys::avoid_name_service_plugins();
    if let Some(ended) = worker::serve_if_started_by_coordinator() {
        return ended;
    }
    let cli = console::arguments_or_exit(parse(std::env::args_os().collect()));
    console::init(cli.quiet, cli.log_format);
    let job_id = flags::new_job_id();
    let _span = tracing::error_span!("job", job = format!("{job_id:016x}")).entered();
    let ended = execute(cli.command, job_id);
    cleanup::finish();
    ExitCode::from(ended.inspect_err(console::error).map_or_else(|error| error.exit_code(), |()| 0))
}

fn execute(command: Command, job_id: u64) -> Result<()> {
    let programs = || [Cli::command(), worker::command_line()];
    cleanup::on_interrupt()
        .map_err(|error| Error::Io(format!("cannot handle signals: {error}")))?;
    match command {
        Command::Run(args) => run::execute(&args, job_id),
        Command::Sql(args) => sql::execute(&args, job_id),
        Command::Describe(args) => describe::execute(&args, job_id),
        Command::Merge(args) => merge::execute(&args, job_id),
        Command::Count(args) => count::execute(&args, job_id),
        Command::Scale(args) => scale::execute(&args, job_id),
        Command::Status(args) => status::execute(&args),
        Command::Certs(args) => certs::execute(&args),
        Command::Completions(args) => manual::completions(&args, programs()),
        Command::Man(args) => manual::man(&args, programs()),
        Command::Generate(args) => {
            let generator = Generator::new(&args)?;
            let stations = args.stations.as_ref().and_then(|path| path.canonicalize().ok());
            let mut outputs =
                Outputs::new(|path| stations.is_some() && path.canonicalize().ok() == stations);
            Ok(outputs.open(args.output.as_deref())?.finish(|file| generator.write_to(file))?)
        }
    }
}
