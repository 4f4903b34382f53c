//! unwedge finds Kubernetes controllers that wait for each other, and frees them.
//! Each module uses only those above it.

#![cfg_attr(not(test), deny(clippy::unwrap_used, clippy::expect_used, clippy::panic))]

mod text;

mod object;

mod plan;

mod rule;

mod config;

mod diagnose;

mod why;

mod incident;

mod cluster;

mod dump;

mod write;

mod engine;

mod daemon;

mod cli;

fn main() -> std::process::ExitCode {
    cli::main()
}
