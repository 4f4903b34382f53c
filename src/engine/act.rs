//! Starts a step and makes its writes: gate, journal, send.

use std::time::Duration;

use jiff::Timestamp;

use super::parties::Facts;
use super::turn::Turn;
use super::{Next, Role};
use crate::diagnose::Evidence;
use crate::incident::gate::{self, Order, Permit, Release};
use crate::incident::{Attempt, Phase, Progress, Seen, Stop};
use crate::object::Object;
use crate::plan::{Action, Code, Operation, Plan, Refusal, Write};
use crate::text::{self, duration};
use crate::write::{self, Answer, helper};

/// For refusals that end without any event that we watch.
const UNWATCHED: Duration = Duration::from_secs(30);

impl Turn<'_> {
    pub(super) async fn start(
        &mut self,
        step: usize,
        evidence: &mut Evidence<'_>,
        consent: Result<(), Refusal>,
    ) -> Result<Next, Refusal> {
        let planned = evidence.plan_from(step, &self.engine.settings.config.deletable_kinds).await;
        self.describe(evidence, planned.as_ref().ok()).await;
        let opted_in = consent.is_ok();
        let plan = match (planned, consent) {
            (Ok(plan), Ok(())) => plan,
            (Err(refusal), _) | (_, Err(refusal)) => return Ok(self.hold_back(&refusal, opted_in)),
        };
        let before = self.incident.clone();
        let refusal = match self.begin(&plan, evidence).await? {
            Ok(next) => return Ok(next),
            Err(refusal) => refusal,
        };
        self.incident.status = before.status;
        let next = self.hold_back(&refusal, opted_in);
        if matches!(refusal.code, Code::GitOps | Code::Reverted) {
            self.incident.status.commit = change_to_commit(&plan);
        }
        Ok(next)
    }

    async fn describe(&mut self, evidence: &mut Evidence<'_>, plan: Option<&Plan>) {
        let (rule, status) = (evidence.rule, &mut self.incident.status);
        status.summary.clone_from(&rule.summary);
        status.waits = evidence.main_waits().await.0;
        status.advice = evidence.words(&rule.advice).await;
        status.plan = plan.cloned();
        if status.since.is_none() {
            status.since = evidence.since().await.or(status.opened);
        }
    }

    fn hold_back(&mut self, refusal: &Refusal, opted_in: bool) -> Next {
        let now = Timestamp::now();
        self.incident.hold_back(refusal, opted_in, now);
        let at_latest = match refusal.code {
            Code::Busy => return Next::Turn,
            Code::Held | Code::DisruptionBudget | Code::NotOptedIn | Code::Unknown if opted_in => Some(UNWATCHED),
            _ => refusal.until.map(|until| duration::between(now, until)),
        };
        Next::Standing { at_latest }
    }

    /// The inner error is why the step does not start; then nothing has been written.
    async fn begin(&mut self, plan: &Plan, evidence: &mut Evidence<'_>) -> Result<Result<Next, Refusal>, Refusal> {
        let engine = self.engine;
        let first = plan.writes.iter().position(|write| !write.changes_nothing()).unwrap_or_default();
        let (target, switches) = tokio::join!(self.fresh_target(&plan.writes[first], evidence), engine.switches());
        let Some(target) = target? else {
            return Err(Refusal::unknown(format!("{} changed while the step was planned", plan.writes[first].target)));
        };
        let writes: Vec<_> = plan.writes.iter().collect();
        let facts = match engine.facts(&mut evidence.reader, &evidence.subject.reference(), &writes, switches).await {
            Ok(facts) => facts,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let order = match self.admit(plan, first, &facts).await {
            Ok(Some(order)) => order,
            Ok(None) => return Ok(Ok(Next::Standing { at_latest: None })),
            Err(refusal) => return Ok(Err(refusal)),
        };
        self.journal(first).await?;
        self.send(first, order, &target, false).await
    }

    /// `None` in a dry run.
    async fn admit(&mut self, plan: &Plan, first: usize, facts: &Facts) -> Result<Option<Permit<Order>>, Refusal> {
        let (engine, now) = (self.engine, Timestamp::now());
        let approved = engine.with_ledger(|ledger| self.gate(facts).admit(plan, ledger))?;
        if matches!(engine.role, Role::DryRun) {
            self.incident.enter(Phase::Observed, None, &format!("dry run: would {}", plan.summary), now);
            return Ok(None);
        }
        let within = self.rule.and_then(|rule| rule.step(plan.step)).map(|step| step.within).unwrap_or_default();
        let token = || format!("{:032x}", fastrand::u128(..));
        let mut attempt = Attempt::new(plan, within, &self.term, now, token)
            .ok_or_else(|| Refusal::new(Code::NoFix, "the step has no write"))?;
        attempt.approved = approved;
        attempt.writes[..first].iter_mut().for_each(|entry| entry.state = Progress::Skipped);
        let before = self.incident.clone();
        self.incident.begin(attempt, now);
        let order = self.permit(first, facts).await?;
        // Other steps may have started during a helper's rehearsal. From here until the journal counts this one,
        // nothing waits, so no other turn can run.
        engine.with_ledger(|ledger| engine.gate(&before, &self.term, facts).admit(plan, ledger))?;
        Ok(Some(order))
    }

    async fn permit(&self, index: usize, facts: &Facts) -> Result<Permit<Order>, Refusal> {
        let engine = self.engine;
        let attempt = self
            .incident
            .running()
            .filter(|_| !engine.is_stopping())
            .ok_or_else(|| Refusal::unknown("unwedge is stopping"))?;
        let order = self.gate(facts).permit(attempt, &attempt.writes[index])?;
        if let Operation::MountVolume { helper } = &order.write.operation {
            helper::rehearse(&engine.cluster.api, &engine.settings.config.helper_pod, &order, helper).await?;
        }
        Ok(order)
    }

    /// The target as it is now; `None` if it is no longer as the plan found it.
    async fn fresh_target(&self, write: &Write, evidence: &mut Evidence<'_>) -> Result<Option<Object>, Refusal> {
        let planned_on = evidence.reader.fetch(&write.target).await?;
        let now = evidence.reader.fetch_again(&write.target).await?;
        // A patch of another object cares for its own fields only, or a busy target could never be written.
        let judged_whole = write.target.uid == evidence.subject.uid() || write.action().is_destructive();
        let is_as_planned = |now: &Object| match &planned_on {
            Some(then) if judged_whole => then.version() == now.version(),
            _ => write.changes().iter().all(|change| change.fits(now)),
        };
        Ok(now.filter(is_as_planned))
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
                Some(write) => self.fresh_target(write, evidence).await?,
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
        let order = match self.permit(index, facts).await {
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

    async fn journal(&mut self, index: usize) -> Result<(), Refusal> {
        // The journal's own request comes first, and each may take the whole timeout.
        let doubt = self.engine.cluster.api.timeout * 2;
        if let Some(entry) = self.incident.running_mut().and_then(|attempt| attempt.writes.get_mut(index)) {
            (entry.state, entry.doubt_until) = (Progress::Sent, Some(duration::after(Timestamp::now(), doubt)));
        }
        self.save().await
    }

    /// The inner error is a refusal of a step that has written nothing, and may be tried again later.
    async fn send(
        &mut self,
        index: usize,
        order: Permit<Order>,
        target: &Object,
        in_doubt: bool,
    ) -> Result<Result<Next, Refusal>, Refusal> {
        let engine = self.engine;
        let (described, name) = (order.write.describe(""), self.incident.name().to_owned());
        let is_leading = || engine.term().as_ref() == Some(&self.term);
        if !is_leading() {
            return Err(Refusal::new(Code::NotLeader, "this replica no longer holds the lease"));
        }
        let answer = write::send(&engine.cluster, &engine.settings.config.helper_pod, order, target).await;
        let lost_the_lease = !is_leading();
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

fn change_to_commit(plan: &Plan) -> String {
    let describe = |write: &Write| {
        format!("in {}: {}", write.target, text::join(write.changes().iter().map(crate::plan::Change::in_full), ", "))
    };
    let changes =
        || text::join(plan.effective_writes().filter(|write| !write.changes().is_empty()).map(describe), "; ");
    text::shorten(&plan.commit.clone().unwrap_or_else(changes), 8000)
}
