//! Stuck states, set up on the real API server for a test or the demo.

pub mod conversion;
pub mod resize;
pub mod stale_status;
pub mod widget;
pub mod workload;
