//! Leader election: compare-and-swap on a Lease, and a deadline on our own monotonic clock.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use http::Method;
use jiff::Timestamp;
use serde_json::json;

use super::{Api, Failure, Resource};
use crate::object::{Json, timestamp};
use crate::text::duration;

pub const NAME: &str = "unwedge";

pub fn resource() -> Resource {
    Resource::known("coordination.k8s.io/v1", "Lease", true)
}

/// What the leader tells `status` about itself.
const REPORT: &str = "unwedge.io/report";

/// The Lease as a bystander sees it.
pub struct Holding {
    /// Empty after a clean stop.
    pub holder: String,
    pub renewed: Option<Timestamp>,
    pub report: Json,
    duration: Duration,
}

impl Holding {
    /// By this machine's clock, so only for people.
    pub fn is_current(&self) -> bool {
        let is_fresh = |renewed| duration::between(renewed, Timestamp::now()) < self.duration;
        !self.holder.is_empty() && self.renewed.is_some_and(is_fresh)
    }
}

/// `None` where no daemon has ever led in this namespace.
pub async fn read(api: &Api, namespace: &str) -> Result<Option<Holding>, Failure> {
    let lease = api.find(&resource().path(namespace, NAME)).await?;
    Ok(lease.map(|lease| Holding {
        holder: lease.at("spec.holderIdentity").text().into(),
        renewed: timestamp(lease.at("spec.renewTime")),
        report: Json::parse(lease.at("metadata.annotations").get(REPORT).text().to_owned()).unwrap_or_default(),
        duration: stated_duration(&lease).unwrap_or_default(),
    }))
}

fn stated_duration(lease: &Json) -> Option<Duration> {
    Some(Duration::from_secs(lease.at("spec.leaseDurationSeconds").integer()?.try_into().ok()?))
}

pub struct Lease {
    /// Goes out with each renewal, so it costs no request.
    pub report: RefCell<String>,
    api: Api,
    namespace: String,
    identity: String,
    duration: Duration,
    /// The Lease as last read, and since when it has looked so. Another machine's clock is never trusted.
    seen: RefCell<Option<(Json, Instant)>>,
    ours_until: Cell<Option<Instant>>,
    terms: Cell<u64>,
}

impl Lease {
    pub fn new(api: &Api, namespace: &str, duration: Duration) -> Self {
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| NAME.into());
        Self {
            // A request that hangs must leave time for another before the deadline.
            api: Api { timeout: api.timeout.min((duration / 3).max(Duration::from_secs(1))), ..api.clone() },
            report: RefCell::default(),
            namespace: namespace.into(),
            identity: format!("{host}_{:08x}", fastrand::u32(..)),
            duration,
            seen: RefCell::default(),
            ours_until: Cell::default(),
            terms: Cell::default(),
        }
    }

    /// How often to `renew`.
    pub fn interval(&self) -> Duration {
        self.duration / 5
    }

    /// Names this unbroken stretch of leadership; `None` while we do not lead.
    pub fn term(&self) -> Option<String> {
        self.is_ours().then(|| format!("{}/{}", self.identity, self.terms.get()))
    }

    pub fn is_ours(&self) -> bool {
        self.ours_until.get().is_some_and(|deadline| Instant::now() < deadline)
    }

    /// Keeps the lease, or takes it if it is free.
    pub async fn renew(&self) -> Result<(), Failure> {
        let known = self.seen.borrow().clone().filter(|_| self.is_ours());
        if let Some((lease, _)) = known {
            match self.claim(Some(&lease)).await {
                // Perhaps only the reply to our last renewal was lost.
                Err(failure) if failure.is(409) || failure.is(404) => {}
                outcome => return outcome,
            }
        }
        let lease = self.api.find(&self.path()).await?;
        if let Some(lease) = &lease {
            let unchanged_for = self.note(lease);
            let holder = lease.at("spec.holderIdentity").text();
            if !holder.is_empty() && holder != self.identity {
                self.ours_until.set(None);
                if unchanged_for < stated_duration(lease).unwrap_or(self.duration) {
                    return Ok(());
                }
            }
        } else if self
            .seen
            .borrow()
            .as_ref()
            .is_some_and(|(last, since)| self.is_anothers(last) && since.elapsed() < self.duration)
        {
            // Someone deleted it, and its holder may not know yet.
            return Ok(());
        }
        match self.claim(lease.as_ref()).await {
            Err(failure) if failure.is(409) => Ok(()),
            outcome => outcome,
        }
    }

    fn is_anothers(&self, lease: &Json) -> bool {
        !["", self.identity.as_str()].contains(&lease.at("spec.holderIdentity").text())
    }

    /// For how long the Lease has had this version.
    fn note(&self, lease: &Json) -> Duration {
        let version = |lease: &Json| lease.at("metadata.resourceVersion").clone();
        let since = self
            .seen
            .take()
            .filter(|(last, _)| version(last) == version(lease))
            .map_or_else(Instant::now, |(_, since)| since);
        self.seen.replace(Some((lease.clone(), since)));
        since.elapsed()
    }

    async fn claim(&self, lease: Option<&Json>) -> Result<(), Failure> {
        let sent = Instant::now();
        let written = self.put(lease, &self.identity).await?;
        self.note(&written);
        if !self.is_ours() {
            self.terms.set(self.terms.get() + 1);
        }
        // We stop well before any other replica may start.
        self.ours_until.set(Some(sent + self.duration * 3 / 4));
        Ok(())
    }

    /// Lets the next replica lead at once.
    pub async fn resign(&self) -> Result<(), Failure> {
        if self.ours_until.take().is_none() {
            return Ok(());
        }
        match self.api.find(&self.path()).await? {
            Some(lease) if !self.is_anothers(&lease) => self.put(Some(&lease), "").await.map(drop),
            _ => Ok(()),
        }
    }

    async fn put(&self, lease: Option<&Json>, holder: &str) -> Result<Json, Failure> {
        let now = format!("{:.6}", Timestamp::now());
        let ours = lease.filter(|lease| lease.at("spec.holderIdentity").text() == holder);
        let body = json!({
            "apiVersion": "coordination.k8s.io/v1",
            "kind": "Lease",
            "metadata": {
                "name": NAME,
                "resourceVersion": lease.map(|lease| lease.at("metadata.resourceVersion").text()),
                "annotations": {REPORT: *self.report.borrow()},
            },
            "spec": {
                "holderIdentity": holder,
                "leaseDurationSeconds": self.duration.as_millis().div_ceil(1000),
                "acquireTime": ours.map(|lease| lease.at("spec.acquireTime").text()).filter(|time| !time.is_empty()).unwrap_or(&now),
                "renewTime": now,
            },
        });
        match lease {
            Some(_) => self.api.send(Method::PUT, &self.path(), &body).await,
            None => self.api.send(Method::POST, &resource().collection(&self.namespace), &body).await,
        }
    }

    fn path(&self) -> String {
        resource().path(&self.namespace, NAME)
    }
}
