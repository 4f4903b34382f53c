//! Starts a step: plan, gate, rehearse, gate again.

use std::time::Duration;

use jiff::Timestamp;

use super::parties::Facts;
use super::turn::Turn;
use super::{Next, Role};
use crate::diagnose::Evidence;
use crate::incident::gate::{Order, Permit};
use crate::incident::{Attempt, Incident, Phase, Progress, Switches};
use crate::plan::{Code, Plan, Refusal, Write};
use crate::text::{self, duration};

/// For refusals that end without any event that we watch.
const UNWATCHED: Duration = Duration::from_secs(30);

/// Why a step did not start.
enum Setback {
    /// The Incident says why. Nothing has been written.
    HeldBack(Refusal),
    /// A request failed, and the turn is tried again.
    Failed(Refusal),
}
use Setback::{Failed, HeldBack};

impl Turn<'_> {
    /// `switches` are those that the look has read ahead.
    pub(super) async fn start(
        &mut self,
        step: usize,
        evidence: &mut Evidence<'_>,
        consent: Result<(), Refusal>,
        switches: Option<Switches>,
    ) -> Result<Next, Refusal> {
        let planned = evidence.plan_from(step, &self.engine.settings.config.deletable_kinds).await;
        self.describe(evidence, planned.as_ref().ok()).await;
        let opted_in = consent.is_ok();
        let plan = match (planned, consent) {
            (Ok(plan), Ok(())) => plan,
            (Err(refusal), _) | (_, Err(refusal)) => return Ok(self.hold_back(&refusal, opted_in)),
        };
        let before = self.incident.status.clone();
        let refusal = match self.begin(&plan, evidence, switches).await {
            Ok(next) => return Ok(next),
            Err(Failed(cause)) => return Err(cause),
            Err(HeldBack(refusal)) => refusal,
        };
        self.incident.status = before;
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

    /// The first pass of the gate, on what the look has read, allows only the preparations. The second allows the write.
    async fn begin(
        &mut self,
        plan: &Plan,
        evidence: &mut Evidence<'_>,
        switches: Option<Switches>,
    ) -> Result<Next, Setback> {
        let (engine, subject) = (self.engine, evidence.subject.reference());
        let first = plan.writes.iter().position(|write| !write.changes_nothing()).unwrap_or_default();
        let writes: Vec<_> = plan.writes.iter().collect();
        let switches = match switches {
            Some(switches) => Ok(switches),
            None => engine.switches().await,
        };
        let facts = engine.facts(&mut evidence.reader, &subject, &writes, switches).await.map_err(HeldBack)?;
        if matches!(engine.role, Role::DryRun) {
            engine.with_ledger(|ledger| self.gate(&facts).admit(plan, ledger)).map_err(HeldBack)?;
            self.incident.enter(Phase::Observed, None, &format!("dry run: would {}", plan.summary), Timestamp::now());
            return Ok(Next::Standing { at_latest: None });
        }
        let (_, draft) = self.admit(plan, first, &facts).map_err(HeldBack)?;

        let (rehearsed, recorded, target, switches) = tokio::join!(
            engine.rehearse(&draft),
            self.open_record(),
            evidence.fresh_target(writes[first]),
            engine.switches()
        );
        recorded.map_err(Failed)?;
        let changed = || Refusal::unknown(format!("{} changed while the step was planned", writes[first].target));
        let target = target.and_then(|target| target.ok_or_else(changed)).map_err(Failed)?;
        let facts = engine.facts(&mut evidence.reader, &subject, &writes, switches).await.map_err(HeldBack)?;

        // From here until the journal counts this step, nothing waits, so no other turn can take its place.
        let (begun, order) = self.admit(plan, first, &facts).map_err(HeldBack)?;
        rehearsed.map_err(HeldBack)?;
        self.incident = begun;
        self.journal(first).await.map_err(Failed)?;
        self.send(first, order, &target, false).await.map_err(Failed)?.map_err(HeldBack)
    }

    /// The Incident as it would be with this step begun, and the order for its first write.
    fn admit(&self, plan: &Plan, first: usize, facts: &Facts) -> Result<(Incident, Permit<Order>), Refusal> {
        let (engine, now) = (self.engine, Timestamp::now());
        let approved = engine.with_ledger(|ledger| self.gate(facts).admit(plan, ledger))?;
        let within = self.rule.and_then(|rule| rule.step(plan.step)).map(|step| step.within).unwrap_or_default();
        let token = || format!("{:032x}", fastrand::u128(..));
        let mut attempt = Attempt::new(plan, within, &self.term, now, token)
            .ok_or_else(|| Refusal::new(Code::NoFix, "the step has no write"))?;
        attempt.approved = approved;
        attempt.writes[..first].iter_mut().for_each(|entry| entry.state = Progress::Skipped);
        let mut begun = self.incident.clone();
        begun.begin(attempt, now);
        let order = self.permit(&begun, first, facts)?;
        Ok((begun, order))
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
