//! What a running step owes whatever else fails: finding writes whose answer was lost, and releasing.

use std::time::Duration;

use jiff::Timestamp;

use super::Next;
use super::turn::Turn;
use crate::incident::gate::{self, Release};
use crate::incident::{Attempt, Progress, Stop};
use crate::plan::{Action, Refusal};
use crate::text::duration;
use crate::write::{self, Landed, helper};

impl Attempt {
    pub(super) fn mark_landed(&mut self, index: usize, landed: Landed) {
        if let Some(entry) = self.writes.get_mut(index) {
            (entry.state, entry.doubt_until, entry.helper_uid) = (Progress::Done, None, landed.helper_uid);
            entry.note.clear();
        }
        if let Some(refusal) = landed.unfit {
            self.stop = Some(Stop::Refused(refusal));
        }
    }
}

impl Turn<'_> {
    /// Needs neither the rule nor the subject. `None` where the turn goes on to its look.
    pub(super) async fn settle_debts(&mut self) -> Result<Option<Next>, Refusal> {
        let stopping = self.engine.stopping.get().cloned();
        let Some(attempt) = self.incident.running_mut() else {
            return Ok(stopping.map(|_| Next::Asleep));
        };
        let confirmed = confirm(self.engine, attempt).await;
        attempt.take_over(&self.term);
        // A step that leaves nothing behind can be finished by the next leader.
        let leaves_something =
            attempt.in_hand().any(|entry| entry.write.action().needs_release() && entry.state != Progress::Pending);
        if let Some(reason) = stopping.as_ref().filter(|_| leaves_something) {
            attempt.cut_short(reason);
        }
        if let Some(index) = attempt.release_due(Timestamp::now()) {
            return self.release(index).await.map(Some);
        }
        confirmed?;
        Ok(stopping.map(|_| if leaves_something { Next::After(Duration::from_millis(200)) } else { Next::Asleep }))
    }

    pub(super) async fn release(&mut self, index: usize) -> Result<Next, Refusal> {
        let engine = self.engine;
        let leading = self.still_leads().is_ok();
        let Some(entry) =
            self.incident.running_mut().and_then(|attempt| attempt.writes.get_mut(index)).filter(|_| leading)
        else {
            return Ok(Next::Now);
        };
        match write::release(&engine.cluster, &gate::permit_release(Release::from(&*entry))?).await {
            Ok(false) => Ok(Next::After(Duration::from_millis(300))),
            Ok(true) => {
                entry.released = Some(Timestamp::now());
                let released = entry.write.describe("");
                tracing::info!(incident = self.incident.name(), write = released, "released");
                Ok(Next::Now)
            }
            Err(cause) => {
                let failure = Refusal::new(
                    cause.code,
                    format!("cannot release {} yet, and keeps trying: {cause}", entry.write.describe("")),
                );
                self.incident.status.reason.clone_from(&failure.reason);
                Err(failure)
            }
        }
    }

    /// Records why a helper cannot do its work.
    pub(super) async fn note_helpers(&mut self) {
        let Some(attempt) = self.incident.running_mut().filter(|attempt| attempt.stop.is_none()) else { return };
        let mut reason = format!("step {}: {}", attempt.step, attempt.summary);
        for entry in attempt
            .writes
            .iter_mut()
            .filter(|entry| entry.awaits_release() && entry.write.action() == Action::MountVolume)
        {
            if let Ok(pod) = helper::find(&self.engine.cluster, &Release::from(&*entry)).await {
                entry.note = helper::trouble(pod.as_ref());
            }
            if !entry.note.is_empty() {
                reason += &format!("; {}", entry.note);
            }
        }
        self.incident.status.reason = reason;
    }
}

/// Reads whether the writes that were sent without an answer have landed.
async fn confirm(engine: &super::Engine, attempt: &mut Attempt) -> Result<(), Refusal> {
    while let Some((index, entry)) = attempt.writes.iter().enumerate().find(|(_, entry)| entry.state == Progress::Sent)
    {
        // Taken before the read: only a read that began after the doubt ended can end it.
        let now = Timestamp::now();
        let is_past_doubt = attempt.stop.is_some() && entry.doubt_until.is_none_or(|until| until <= now);
        let is_hopeless = !entry.write.action().needs_release()
            && duration::between(attempt.deadline, now) > Duration::from_secs(600);
        match write::find(&engine.cluster, entry, attempt.started).await {
            Ok(Some(landed)) => attempt.mark_landed(index, landed),
            Ok(None) if is_past_doubt => attempt.writes[index].state = Progress::Skipped,
            Ok(None) => break,
            // Counting it as made is the careful guess: it is then never made again.
            Err(_) if is_hopeless => attempt.mark_landed(index, Landed::default()),
            Err(cause) => return Err(cause),
        }
    }
    Ok(())
}
