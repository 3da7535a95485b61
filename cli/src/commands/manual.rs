//! `brc-coord completions` and `brc-coord man`, which describe both programs.

use std::io::{self, Write};
use std::path::PathBuf;

use bstr::ByteSlice;
use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use crate::error::{Error, Result};
use crate::output::Destination;

const PROGRAMS: [&str; 3] = ["brc-coord", "brc", "brc-worker"];

#[derive(clap::Args)]
pub struct CompletionsArgs {
    /// The shell to complete in
    shell: Shell,
    /// The program to complete
    #[arg(default_value = PROGRAMS[0], value_parser = PROGRAMS)]
    program: String,
}

#[derive(clap::Args)]
pub struct ManArgs {
    /// The page to print, such as brc-coord-run or brc-worker
    #[arg(default_value = PROGRAMS[0], conflicts_with = "out")]
    page: String,
    /// Write every page into this folder instead
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn completions(args: &CompletionsArgs, programs: [Command; 2]) -> Result<()> {
    let short = programs[0].clone().name(PROGRAMS[1]);
    // The generator panics when a write fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(
        args.shell,
        &mut find(programs.into_iter().chain([short]), &args.program)?,
        &args.program,
        &mut script,
    );
    // For bash, clap_complete spells the hyphen of `brc-coord` both as `__` and as `__subcmd__`, so its script would
    // match no command. Use one spelling.
    let spell = |hyphen| args.program.replace('-', hyphen);
    let script = script.replace(spell("__subcmd__"), spell("__"));
    Ok(Destination::open(None)?.finish(|out| out.write_all(&script))?)
}

pub fn man(args: &ManArgs, programs: [Command; 2]) -> Result<()> {
    let mut pages = programs.into_iter().flat_map(pages);
    let Some(folder) = &args.out else {
        let page = find(pages, &args.page)?;
        return Ok(Destination::open(None)?.finish(|out| render(page, out))?);
    };
    std::fs::create_dir_all(folder).map_err(|error| Error::io(folder, error))?;
    pages.try_for_each(|page| {
        let path = folder.join(format!("{}.1", name(&page)));
        Ok(Destination::open(Some(&path))?.finish(|out| render(page, out))?)
    })
}

fn name(command: &Command) -> &str {
    command.get_display_name().unwrap_or(command.get_name())
}

fn find(commands: impl IntoIterator<Item = Command>, wanted: &str) -> Result<Command> {
    let commands: Vec<Command> = commands.into_iter().collect();
    commands.iter().find(|command| name(command) == wanted).cloned().ok_or_else(|| {
        let names: Vec<&str> = commands.iter().map(name).collect();
        Error::Usage(format!("there is no {wanted:?}; choose from {}", names.join(", ")))
    })
}

/// The program and each of its commands.
fn pages(program: Command) -> Vec<Command> {
    let mut program = program.disable_help_subcommand(true);
    program.build();
    let commands = program.get_subcommands().cloned();
    std::iter::once(program.clone()).chain(commands).collect()
}

/// clap_mangen's own synopsis lists every flag, and it would run the examples' lines together.
fn render(mut page: Command, out: &mut dyn Write) -> io::Result<()> {
    let man = Man::new(page.clone())
        .title(name(&page).to_uppercase())
        .source(concat!("brc ", env!("CARGO_PKG_VERSION")));
    man.render_title(out)?;
    man.render_name_section(out)?;
    let usage = page.render_usage().to_string();
    render_as_written(&usage.replace("Usage: ", "Synopsis:\n  "), out)?;
    if page.has_subcommands() {
        man.render_subcommands_section(out)?;
    }
    man.render_options_section(out)?;
    render_as_written(&page.get_after_help().cloned().unwrap_or_default().to_string(), out)
}

/// Turns `Heading:` lines into sections, and keeps the indented lines below them unfilled.
fn render_as_written(help: &str, out: &mut dyn Write) -> io::Result<()> {
    let mut roff = Roff::new();
    for line in help.lines() {
        match line.strip_suffix(':').filter(|_| !line.starts_with(' ')) {
            Some(heading) => roff.control("SH", [&*heading.to_uppercase()]).control("nf", []),
            None => roff.text([roman(line.strip_prefix("  ").unwrap_or(line))]),
        };
    }
    roff.control("fi", []).to_writer(out)
}
