//! Keeps the lease, and takes up the open Incidents each time that it is won.

use std::time::{Duration, Instant};

use tokio::sync::Notify;
use tokio::time::sleep;

use super::Daemon;
use crate::cluster::lease::Lease;

/// However long the lease, a standby asks this often whether the leader has resigned.
const STANDBY_ASKS: Duration = Duration::from_secs(3);

impl Daemon {
    pub(super) async fn lead(&self) {
        let Some(lease) = self.lease() else {
            self.term.replace(self.engine.term());
            return self.queue_changed.notify_one();
        };
        // Reading the Incidents must not delay a renewal.
        let renewed = Notify::new();
        let take_over = async {
            loop {
                renewed.notified().await;
                self.take_over().await;
            }
        };
        tokio::join!(self.renew(lease, &renewed), take_over);
    }

    async fn renew(&self, lease: &Lease, renewed: &Notify) {
        let (mut led, mut last_failure) = (false, String::new());
        loop {
            lease.report.replace(self.report().to_string());
            let started = Instant::now();
            let failure = lease
                .renew()
                .await
                .err()
                .map_or_else(String::new, |failure| crate::plan::Refusal::from(failure).reason);
            if !failure.is_empty() && failure != last_failure {
                tracing::warn!(cause = failure, "cannot renew the lease");
            }
            if led && !lease.is_ours() {
                tracing::warn!("no longer the leader");
            }
            (led, last_failure) = (lease.is_ours(), failure);
            renewed.notify_one();
            let interval =
                if led && last_failure.is_empty() { lease.interval() } else { lease.interval().min(STANDBY_ASKS) };
            sleep(interval.saturating_sub(started.elapsed())).await;
        }
    }

    async fn take_over(&self) {
        let (engine, term) = (&self.engine, self.engine.term());
        if term.is_none() || self.may_act() {
            return;
        }
        // The watch may lag behind the last leader's journal.
        match engine.incidents.refresh().await {
            Ok(unreadable) => unreadable
                .iter()
                .for_each(|failure| tracing::warn!(cause = failure.message, "passing over an Incident")),
            Err(failure) => {
                return tracing::warn!(
                    cause = failure.message,
                    "cannot read the Incidents, and does nothing until it can"
                );
            }
        }
        let now = Instant::now();
        self.edit_queue(|queue| queue.iter_mut().for_each(|(_, slot)| slot.begin_anew(now)));
        let incidents = engine.incidents.all();
        self.announcer.take_as_told(&incidents);
        incidents.iter().filter(|incident| incident.is_open()).for_each(|incident| self.wake_for(incident));
        self.term.replace(term);
        tracing::info!("leading");
    }
}
