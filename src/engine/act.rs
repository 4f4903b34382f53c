//! Makes a step's writes: gate, journal, send.

use std::time::Duration;

use jiff::Timestamp;

use super::parties::Facts;
use super::turn::Turn;
use super::{Engine, Next};
use crate::diagnose::Evidence;
use crate::incident::gate::{self, Order, Permit, Release};
use crate::incident::{Attempt, Incident, Progress, Seen, Stop};
use crate::object::Object;
use crate::plan::{Action, Code, Operation, Plan, Refusal};
use crate::text::duration;
use crate::write::{self, Answer, helper};

impl Engine {
    /// Only a helper needs it, since admission may turn it into something that does harm.
    pub(super) async fn rehearse(&self, order: &Permit<Order>) -> Result<(), Refusal> {
        let Operation::MountVolume { helper } = &order.write.operation else { return Ok(()) };
        helper::rehearse(&self.cluster.api, &self.settings.config.helper_pod, order, helper).await
    }
}

impl Turn<'_> {
    pub(super) fn permit(&self, incident: &Incident, index: usize, facts: &Facts) -> Result<Permit<Order>, Refusal> {
        let attempt = incident.running().filter(|_| !self.engine.is_stopping());
        let attempt = attempt.ok_or_else(|| Refusal::unknown("unwedge is stopping"))?;
        self.engine.gate(incident, &self.term, facts).permit(attempt, &attempt.writes[index])
    }

    /// The next write of a running step, if a fresh plan still has it.
    pub(super) async fn go_on(
        &mut self,
        first: usize,
        evidence: &mut Evidence<'_>,
        seen: &Seen,
        facts: Result<Facts, Refusal>,
    ) -> Result<Next, Refusal> {
        let Some(attempt) = self.incident.running().cloned() else { return Ok(Next::Now) };
        if self.must_wait(&attempt, first, evidence).await? {
            return Ok(Next::After(Duration::from_millis(500)));
        }
        let fresh = match seen {
            Seen::Unknown(cause) => return Err(cause.clone()),
            Seen::Stuck => match evidence.plan(attempt.step, &self.engine.settings.config.deletable_kinds).await {
                Err(refusal) if refusal.code == Code::NoFix => None,
                planned => Some(planned?),
            },
            _ => None,
        };
        let has_begun = attempt.done().next().is_some();
        let fresh = fresh.filter(|plan| {
            plan.refused.is_none() && (plan.safe || !attempt.safe) && (has_begun || plan.id == attempt.plan)
        });
        let mut facts = facts?;
        for (index, entry) in attempt.writes.iter().enumerate().skip(first) {
            let again =
                fresh.iter().flat_map(Plan::effective_writes).find(|write| write.intent() == entry.write.intent());
            // A touch only hurries along what the step's earlier writes began.
            let write = again.or(Some(&entry.write).filter(|write| has_begun && write.action() == Action::Touch));
            let target = match write {
                Some(write) => evidence.fresh_target(write).await?,
                None => None,
            };
            let Some(running) = self.incident.running_mut().filter(|running| running.stop.is_none()) else { break };
            match (write, target) {
                (Some(write), Some(target)) => {
                    running.writes[index].write = write.clone();
                    facts.targets.retain(|party| party.object != write.target);
                    facts.targets.push(self.engine.party(&mut evidence.reader, &write.target).await?);
                    return self.write(index, &facts, &target, entry.state == Progress::Sent).await;
                }
                (Some(_), None) if again.is_some() => return Ok(Next::After(Duration::from_millis(50))),
                _ => running.skip(index),
            }
        }
        Ok(Next::Now)
    }

    async fn write(&mut self, index: usize, facts: &Facts, target: &Object, in_doubt: bool) -> Result<Next, Refusal> {
        let rehearsed = async {
            let order = self.permit(&self.incident, index, facts)?;
            self.engine.rehearse(&order).await.map(|()| order)
        };
        let order = match rehearsed.await {
            Ok(order) => order,
            Err(refusal) if in_doubt || refusal.code == Code::Unknown => return Err(refusal),
            Err(refusal) => {
                self.halt(Stop::Interrupted(refusal.reason));
                return Ok(Next::Now);
            }
        };
        self.journal(index).await?;
        self.send(index, order, target, in_doubt).await?
    }

    /// A hold may wait for its pods to go, and a restart for the last pod's successor.
    async fn must_wait(&self, attempt: &Attempt, index: usize, evidence: &mut Evidence<'_>) -> Result<bool, Refusal> {
        let next = &attempt.writes[index].write;
        for entry in attempt.done() {
            let controller = match &entry.write.operation {
                Operation::Hold { until_pods_gone: true, .. } if next.action() != Action::Hold => &entry.write.target,
                Operation::Restart { controller } if next.action() == Action::Restart => controller,
                _ => continue,
            };
            let Some(found) = evidence.reader.fetch(controller).await? else { continue };
            let mut pods = evidence.reader.pods_of(&found).await?;
            pods.retain(|pod| !pod.is_finished());
            let planned: Vec<_> =
                attempt.writes.iter().filter(|other| other.write.operation == entry.write.operation).collect();
            let is_settled = |pod: &Object| {
                let has_its_turn_ahead =
                    planned.iter().any(|other| other.write.target.uid == pod.uid() && other.is_unfinished());
                has_its_turn_ahead || (!pod.is_deleting() && pod.condition_is_true("Ready"))
            };
            let ready = match entry.write.action() {
                Action::Hold => pods.is_empty(),
                _ => pods.len() >= planned.len() && pods.iter().all(is_settled),
            };
            if !ready {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) async fn journal(&mut self, index: usize) -> Result<(), Refusal> {
        // The journal's own request comes first, and each may take the whole timeout.
        let doubt = self.engine.cluster.api.timeout * 2;
        if let Some(entry) = self.incident.running_mut().and_then(|attempt| attempt.writes.get_mut(index)) {
            (entry.state, entry.doubt_until) = (Progress::Sent, Some(duration::after(Timestamp::now(), doubt)));
        }
        self.save().await
    }

    /// The inner error is a refusal of a step that has written nothing, and may be tried again later.
    pub(super) async fn send(
        &mut self,
        index: usize,
        order: Permit<Order>,
        target: &Object,
        in_doubt: bool,
    ) -> Result<Result<Next, Refusal>, Refusal> {
        let engine = self.engine;
        let (described, name) = (order.write.describe(""), self.incident.name().to_owned());
        self.still_leads()?;
        let answer = write::send(&engine.cluster, &engine.settings.config.helper_pod, order, target).await;
        let lost_the_lease = self.still_leads().is_err();
        let Some(attempt) = self.incident.running_mut() else { return Ok(Ok(Next::Now)) };
        if lost_the_lease
            && let Ok(release) = gate::permit_release(Release::from(&attempt.writes[index]))
            && matches!(answer, Answer::Landed(_) | Answer::Unclear(_))
        {
            // We were frozen or cut off with this write past the gate. The new leader may have closed the step without it.
            if write::find(&engine.cluster, &attempt.writes[index], attempt.started).await?.is_some() {
                write::release(&engine.cluster, &release).await?;
            }
        }
        if !in_doubt && !matches!(answer, Answer::Landed(_) | Answer::Unclear(_)) {
            (attempt.writes[index].state, attempt.writes[index].doubt_until) = (Progress::Pending, None);
        }
        let untouched = attempt.left_no_trace();
        match answer {
            Answer::Landed(landed) => {
                tracing::info!(incident = name, write = described, "wrote");
                attempt.mark_landed(index, landed);
            }
            Answer::Unclear(cause) | Answer::Stale(cause) => {
                attempt.writes[index].note.clone_from(&cause);
                if untouched {
                    // So the next try passes the whole gate again, its approval included.
                    self.incident.status.steps.pop();
                }
                return Err(Refusal::unknown(format!("{described}: {cause}")));
            }
            Answer::NotNow(refusal) if untouched => return Ok(Err(refusal)),
            Answer::NotNow(refusal) if refusal.code == Code::DisruptionBudget || in_doubt => {
                attempt.writes[index].note = refusal.reason;
                return Ok(Ok(Next::After(Duration::from_secs(2))));
            }
            Answer::NotNow(refusal) | Answer::Rejected(refusal) => {
                attempt.halt(Stop::Refused(Refusal::new(refusal.code, format!("{described}: {refusal}"))))
            }
        }
        Ok(Ok(Next::Now))
    }
}
