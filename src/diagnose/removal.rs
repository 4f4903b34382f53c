//! What removing a pod or a Job would destroy. It holds for every rule, whatever the rule says.

use super::Evidence;
use crate::object::{Object, ObjectRef};
use crate::plan::{Action, Refusal, Write};

#[derive(Default)]
pub struct Removal {
    pub refused: Option<String>,
    /// Set where the step deletes data; it is then never safe.
    pub data_loss: Option<String>,
}

impl Evidence<'_> {
    pub(super) async fn removal(&mut self, write: &Write) -> Result<Removal, Refusal> {
        let mut removal = Removal::default();
        let target = self
            .reader
            .fetch(&write.target)
            .await?
            .ok_or_else(|| Refusal::unknown(format!("{} is gone", write.target)))?;
        let is_job = target.is("Job.batch");
        let pods = match () {
            () if is_job => self.reader.pods_of(&target).await?,
            () if target.is("Pod") => vec![target.clone()],
            () => return Ok(removal),
        };
        // A Job remembers pods that ran and have been removed since.
        let has_run = is_job
            && ["status.succeeded", "status.failed"].iter().any(|count| target.at(count).integer().unwrap_or(0) > 0);
        if write.action() == Action::Delete
            && !target.is_finished()
            && (has_run || !pods.iter().all(Object::never_started))
        {
            removal.refused = Some(format!("{} has started and not finished, so it is never deleted", write.target));
        }
        for name in pods.iter().flat_map(Object::claims) {
            let claim = ObjectRef::core("PersistentVolumeClaim", target.namespace(), &name);
            if !self.reader.fetch(&claim).await?.is_some_and(|claim| claim.is_deleting()) {
                continue;
            }
            let loss = format!(
                "{claim} is Terminating: removing {} lets it go, and with it the data unless the volume is retained",
                write.target
            );
            if claim.place() == self.subject.reference().place() {
                removal.data_loss = Some(loss);
            } else {
                removal.refused = Some(format!("{loss}; only a rule about that claim may do that"));
            }
        }
        Ok(removal)
    }
}
