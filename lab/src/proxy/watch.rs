//! Watches through the proxy: relayed event by event, or muted, cut or expired.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

use bytes::{Bytes, BytesMut};
use futures::stream;
use http_body_util::{BodyExt, StreamBody, combinators::UnsyncBoxBody};
use hyper::body::Frame;
use serde_json::json;
use tokio::sync::broadcast;

#[derive(Clone, Copy)]
enum End {
    Cut,
    Expired,
}

pub struct Watches {
    muted: Arc<AtomicBool>,
    ends: broadcast::Sender<End>,
}

impl Default for Watches {
    fn default() -> Self {
        Self { muted: Arc::default(), ends: broadcast::Sender::new(16) }
    }
}

impl Watches {
    /// Drops every event until the next `cut` or `expire`.
    pub fn mute(&self) {
        self.muted.store(true, SeqCst);
    }

    /// Breaks the connections. A client may resume from the last event that it saw.
    pub fn cut(&self) {
        self.end(End::Cut);
    }

    /// Ends the watches with 410, so that a client must list again and never sees what it missed.
    pub fn expire(&self) {
        self.end(End::Expired);
    }

    fn end(&self, how: End) {
        let _ = self.ends.send(how);
        self.muted.store(false, SeqCst);
    }

    pub(super) fn relay(&self, upstream: kube::client::Body) -> UnsyncBoxBody<Bytes, io::Error> {
        let relay = Relay { upstream, unsent: BytesMut::new(), muted: self.muted.clone(), ends: self.ends.subscribe() };
        let frames = stream::unfold(Some(relay), async |relay| {
            let mut relay = relay?;
            let (event, more) = relay.next().await?;
            Some((event.map(Frame::data), more.then_some(relay)))
        });
        StreamBody::new(frames).boxed_unsync()
    }
}

struct Relay {
    upstream: kube::client::Body,
    unsent: BytesMut,
    muted: Arc<AtomicBool>,
    ends: broadcast::Receiver<End>,
}

impl Relay {
    /// The next whole events, and whether more may follow.
    async fn next(&mut self) -> Option<(io::Result<Bytes>, bool)> {
        loop {
            let frame = tokio::select! {
                biased;
                end = self.ends.recv() => return Some((last_words(end.unwrap_or(End::Cut)), false)),
                frame = self.upstream.frame() => frame?,
            };
            match frame {
                Ok(frame) => self.unsent.extend(frame.into_data().unwrap_or_default()),
                Err(error) => return Some((Err(io::Error::other(error)), false)),
            }
            if let Some(newline) = self.unsent.iter().rposition(|&byte| byte == b'\n') {
                let events = self.unsent.split_to(newline + 1).freeze();
                if !self.muted.load(SeqCst) {
                    return Some((Ok(events), true));
                }
            }
        }
    }
}

fn last_words(end: End) -> io::Result<Bytes> {
    match end {
        End::Cut => Err(io::ErrorKind::ConnectionReset.into()),
        End::Expired => {
            let event = json!({"type": "ERROR", "object": super::status(410)});
            Ok(format!("{event}\n").into())
        }
    }
}
