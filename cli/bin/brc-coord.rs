//! The `brc-coord` command, which also serves as its own local worker.

use brc_source::sys::ExitWhenFull;
use mimalloc::MiMalloc;

#[global_allocator]
static ALLOCATOR: ExitWhenFull<MiMalloc> = ExitWhenFull(MiMalloc);

pub fn main() -> std::process::ExitCode {
    brc_cli::coordinator_main()
}
