//! The `seqc` binary.

/// Passes allocate and free many small nodes, which the system allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    seqc::cli::run(std::env::args_os())
}
