//! Kubernetes' own stuck states, produced by its real controllers. These tests add nodes, webhooks and a
//! dead APIService, so they share a control plane of their own.

mod busy;
mod claims;
mod drains;
mod extensions;
mod jobs;
mod lost_nodes;
mod nodes;
mod owners;
mod rollouts;
mod scene;
mod stateful_sets;

/// Held by a test that breaks discovery, and by one that needs a namespace to go.
static DISCOVERY: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
