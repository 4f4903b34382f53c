mod cluster;
mod config;
mod diagnose;
mod dump;
mod engine;
mod incident;
mod object;
mod plan;
mod rule;
mod text;
mod write;
fn main() {}
