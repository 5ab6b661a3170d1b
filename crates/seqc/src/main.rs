//! The `seqc` binary.

fn main() -> std::process::ExitCode {
    seqc::cli::run(std::env::args_os())
}
