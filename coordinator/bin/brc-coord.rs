//! The `brc-coord` command, which also serves as its own local worker.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    if std::env::args_os()
        .nth(1)
        .is_some_and(|command| command == brc_coordinator::LOCAL_WORKER_COMMAND)
    {
        brc_worker::local_main()
    } else {
        brc_coordinator::main(brc_worker::command_line)
    }
}
