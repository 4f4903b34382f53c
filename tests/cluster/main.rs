//! The real binary against a real control plane. The tests share one plane and run in
//! parallel, each in its own namespaces and with its own daemon.

mod class_split;
mod lab_itself;
mod proxy_itself;
mod source_ranges;

use lab::Lab;

const UNWEDGE: &str = env!("CARGO_BIN_EXE_unwedge");

async fn lab() -> Lab {
    Lab::shared(UNWEDGE).await
}
