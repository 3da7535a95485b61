//! The `brc` command: `brc-coord` under the name that people try first.

#[path = "brc-coord.rs"]
mod coordinator;

fn main() -> std::process::ExitCode {
    coordinator::main()
}
