//! A proxy on loopback between the daemon and the real API server. A test catches chosen
//! requests in it and decides their fate, or disturbs the watches.

mod trap;
mod watch;

use std::io;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use http::{Request, Response, header};
use kube::config::Kubeconfig;

pub use trap::{Call, Caught, Trap};
pub use watch::Watches;

use crate::Plane;
use crate::https::{Https, Reply, whole};

/// Stops, and closes its connections, when dropped.
pub struct Proxy {
    shared: Arc<Shared>,
    server: Https,
}

struct Shared {
    upstream: kube::Client,
    snares: Mutex<Vec<trap::Snare>>,
    calls: Mutex<Vec<Call>>,
    watches: Watches,
}

impl Proxy {
    /// Callers bring their own token, so the audit log still shows who wrote.
    pub async fn start(plane: &Plane) -> Self {
        let file = Kubeconfig::read_from(plane.admin_kubeconfig()).expect("no kubeconfig");
        let config = kube::Config::from_custom_kubeconfig(file, &Default::default()).await;
        let mut config = config.expect("the lab's kubeconfig is invalid");
        config.auth_info = Default::default();
        config.proxy_url = None;
        config.default_retry = false;
        let shared = Arc::new(Shared {
            upstream: config.try_into().expect("cannot build a client"),
            snares: Mutex::default(),
            calls: Mutex::default(),
            watches: Watches::default(),
        });
        let state = shared.clone();
        let server = Https::serve(plane, move |request| handle(state.clone(), request)).await;
        Self { shared, server }
    }

    pub fn url(&self) -> &str {
        &self.server.url
    }

    /// Catches every request that `wanted` accepts, for as long as the trap lives.
    pub fn trap(&self, wanted: impl FnMut(&Call) -> bool + Send + 'static) -> Trap {
        let (snare, trap) = trap::pair(Box::new(wanted));
        self.shared.snares.lock().unwrap().push(snare);
        trap
    }

    /// Catches only the `nth` of them, counted from 1.
    pub fn trap_nth(&self, nth: usize, wanted: impl Fn(&Call) -> bool + Send + 'static) -> Trap {
        let mut count = 0;
        self.trap(move |call| {
            wanted(call) && {
                count += 1;
                count == nth
            }
        })
    }

    /// Every request so far, whether or not it reached the server.
    pub fn calls(&self) -> Vec<Call> {
        self.shared.calls.lock().unwrap().clone()
    }

    pub fn watches(&self) -> &Watches {
        &self.shared.watches
    }
}

async fn handle(shared: Arc<Shared>, mut request: Request<Bytes>) -> io::Result<Reply> {
    request.headers_mut().remove(header::HOST);
    let call = Call::of(&request);
    shared.calls.lock().unwrap().push(call.clone());
    match trap::spring(&shared, &call, &request) {
        Some(fate) => fate.await.map_err(io::Error::other)?,
        None => shared.forward(&call, request).await,
    }
}

impl Shared {
    async fn forward(&self, call: &Call, request: Request<Bytes>) -> io::Result<Reply> {
        let sent = self.upstream.send(request.map(Into::into)).await;
        let (mut head, body) = sent.map_err(io::Error::other)?.into_parts();
        head.headers.remove(header::TRANSFER_ENCODING);
        let body = if call.is_watch() && head.status.is_success() {
            self.watches.relay(body)
        } else {
            whole(body.collect_bytes().await.map_err(io::Error::other)?)
        };
        Ok(Response::from_parts(head, body))
    }
}

/// The body of a refusal, as the API server words one.
fn status(code: u16) -> serde_json::Value {
    let reason = match code {
        403 => "Forbidden",
        409 => "Conflict",
        410 => "Expired",
        429 => "TooManyRequests",
        _ => "InternalError",
    };
    serde_json::json!({
        "apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code,
        "reason": reason, "message": format!("the lab's proxy answered {code}"),
    })
}
