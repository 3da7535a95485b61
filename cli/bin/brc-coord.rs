//! The `brc-coord` command, which also serves as its own local worker.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    brc_cli::coordinator_main()
}
