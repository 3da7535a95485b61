//! The `brc-worker` command.

use brc_source::sys::ExitWhenFull;
use mimalloc::MiMalloc;

#[global_allocator]
static ALLOCATOR: ExitWhenFull<MiMalloc> = ExitWhenFull(MiMalloc);

fn main() -> std::process::ExitCode {
    brc_cli::worker_main()
}
