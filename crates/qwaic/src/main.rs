//! The `qwaic` command.

fn main() -> std::process::ExitCode {
    qwaic::cli::run(std::env::args_os().collect()).into()
}
