//! Requests held in the proxy until a test decides what becomes of them.

use std::{fmt, io, sync::Arc};

use bytes::Bytes;
use http::{Method, Request};
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use super::{Shared, status};
use crate::https::{Reply, json_reply};

/// A request as the proxy saw it.
#[derive(Clone, Debug)]
pub struct Call {
    pub method: Method,
    pub path: String,
    pub query: String,
    /// `Null` when there is none, or it is not JSON.
    pub body: Value,
}

impl Call {
    pub(super) fn of(request: &Request<Bytes>) -> Self {
        Self {
            method: request.method().clone(),
            path: request.uri().path().to_owned(),
            query: request.uri().query().unwrap_or_default().to_owned(),
            body: serde_json::from_slice(request.body()).unwrap_or_default(),
        }
    }

    pub fn is_watch(&self) -> bool {
        self.query.contains("watch=true")
    }

    /// Whether it would change something: a dry run or an access review does not.
    pub fn writes(&self) -> bool {
        self.method != Method::GET && !self.query.contains("dryRun=") && !self.path.ends_with("reviews")
    }

    /// Whether the path names this resource or subresource, such as `pods` or `eviction`.
    pub fn is_for(&self, resource: &str) -> bool {
        self.path.split('/').any(|part| part == resource)
    }
}

impl fmt::Display for Call {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.method, self.path)
    }
}

type Filter = Box<dyn FnMut(&Call) -> bool + Send>;

/// The proxy's end of a trap.
pub(super) struct Snare {
    wanted: Filter,
    caught: mpsc::UnboundedSender<Caught>,
}

/// The test's end. Dropping it lets through the requests that were not taken out.
pub struct Trap(mpsc::UnboundedReceiver<Caught>);

pub(super) fn pair(wanted: Filter) -> (Snare, Trap) {
    let (caught, receiver) = mpsc::unbounded_channel();
    (Snare { wanted, caught }, Trap(receiver))
}

/// Hands the request to the oldest trap that wants it, and returns its fate to come.
pub(super) fn spring(
    shared: &Arc<Shared>,
    call: &Call,
    request: &Request<Bytes>,
) -> Option<oneshot::Receiver<io::Result<Reply>>> {
    let mut snares = shared.snares.lock().unwrap();
    snares.iter_mut().find_map(|snare| {
        if snare.caught.is_closed() || !(snare.wanted)(call) {
            return None;
        }
        let (caller, fate) = oneshot::channel();
        let caught = Caught { call: call.clone(), request: request.clone(), shared: shared.clone(), caller };
        snare.caught.send(caught).ok().map(|()| fate)
    })
}

impl Trap {
    pub async fn next(&mut self) -> Caught {
        self.0.recv().await.expect("the proxy outlives its traps")
    }
}

impl Drop for Trap {
    fn drop(&mut self) {
        self.0.close();
        while let Ok(caught) = self.0.try_recv() {
            tokio::spawn(caught.pass());
        }
    }
}

/// A request that has not reached the server. The caller hangs for as long as this is kept,
/// and dropping it cuts the connection.
pub struct Caught {
    pub call: Call,
    request: Request<Bytes>,
    shared: Arc<Shared>,
    caller: oneshot::Sender<io::Result<Reply>>,
}

impl Caught {
    /// Sends it on, and gives the caller the answer.
    pub async fn pass(self) {
        let reply = self.shared.forward(&self.call, self.request).await;
        let _ = self.caller.send(reply);
    }

    /// Sends it on, but keeps the answer from the caller. Returns the server's status code.
    pub async fn deliver(&self) -> u16 {
        let reply = self.shared.forward(&self.call, self.request.clone()).await;
        // At a request's deadline the server answers 504, or cuts the connection.
        reply.map_or(504, |reply| reply.status().as_u16())
    }

    /// Answers in the server's place.
    pub fn answer(self, code: u16) {
        let _ = self.caller.send(json_reply(code, &status(code)));
    }

    /// Answers in the server's place, with this body.
    pub fn answer_text(self, code: u16, body: &str) {
        let reply = http::Response::builder().status(code).body(crate::https::whole(body.to_owned().into()));
        let _ = self.caller.send(reply.map_err(io::Error::other));
    }

    /// Answers as an overloaded server does.
    pub fn throttle(self, retry_after: u32) {
        let reply = http::Response::builder().status(429).header("retry-after", retry_after);
        let reply = reply.body(crate::https::whole("Too many requests, please try again later.".into()));
        let _ = self.caller.send(reply.map_err(io::Error::other));
    }

    /// Says nothing until the caller gives up.
    pub async fn hang(mut self) {
        self.caller.closed().await;
    }
}
