//! One turn: settle what is owed, look, ask the state machine, do what it says, record it.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;

use super::look::Look;
use super::parties::Facts;
use super::{Case, Engine, Next, Role};
use crate::cluster::switches;
use crate::diagnose::Evidence;
use crate::incident::gate::{Authority, Gate};
use crate::incident::{self, Decision, Incident, Phase, Seen, Stop, Switches};
use crate::plan::{Action, Code, Refusal};
use crate::rule::Rule;
use crate::text::duration;

pub struct Turn<'a> {
    pub engine: &'a Engine,
    /// `None` where the config no longer has it; its releases are still owed.
    pub rule: Option<&'a Rule>,
    pub term: String,
    pub incident: Incident,
    saved: Incident,
}

impl<'a> Turn<'a> {
    pub fn new(engine: &'a Engine, term: String, incident: Incident) -> Self {
        let rule = engine.settings.finding_rule(&incident.spec.rule).map(AsRef::as_ref);
        Self { engine, rule, term, saved: incident.clone(), incident }
    }

    pub async fn play(self, case: &mut Case) -> Result<Next, Refusal> {
        let engine = self.engine;
        let hidden = |object: &_| engine.is_helper(object);
        let mut turn: Turn = self;
        let next = turn.decide(case, &hidden).await;
        let saved = turn.save().await;
        next.and_then(|next| saved.map(|()| next))
    }

    async fn decide(
        &mut self,
        case: &mut Case,
        hidden: &'a dyn Fn(&crate::object::Object) -> bool,
    ) -> Result<Next, Refusal> {
        if let Some(next) = self.settle_debts().await? {
            return Ok(next);
        }
        let mut look = self.look(case, hidden).await;
        let facts = self.check_consent(&mut look).await;
        let (phase, now) = (self.incident.status.phase, Timestamp::now());
        let decision = incident::next(&mut self.incident, &look.observation, now);
        let next = match (decision, &mut look.evidence) {
            (Decision::Release(index), _) => self.release(index).await,
            (Decision::Start(step), Some(evidence)) => self.start(step, evidence, look.consent, look.switches).await,
            (Decision::Write(index), Some(evidence)) => {
                self.go_on(index, evidence, &look.observation.seen, facts).await
            }
            (Decision::Start(_) | Decision::Write(_) | Decision::Verify, _) => Ok(self.watch().await),
            (Decision::Again, _) => Ok(Next::Now),
            (Decision::Forget, _) => {
                self.engine.incidents.delete(&self.saved).await?;
                Ok(Next::Asleep)
            }
            (Decision::Rest, _) => match look.observation.seen {
                Seen::Gone | Seen::Ignored(_) => Ok(Next::Asleep),
                Seen::Unknown(cause) if look.observation.uid.is_empty() => Err(cause),
                _ => Ok(Next::Standing { at_latest: None }),
            },
        };
        self.name_the_grant();
        if self.incident.status.phase != phase {
            self.conclude(look.evidence.as_mut()).await;
        }
        next
    }

    pub fn authority(&self) -> Authority {
        self.engine.authority(&self.incident.spec.rule, &self.term)
    }

    pub fn gate<'g>(&'g self, facts: &'g Facts) -> Gate<'g> {
        self.engine.gate(&self.incident, &self.term, facts)
    }

    /// Ends a running step whose consent is gone. A failed read is no withdrawal, but allows no write either.
    async fn check_consent(&mut self, look: &mut Look<'_>) -> Result<Facts, Refusal> {
        let attempt =
            self.incident.running().filter(|attempt| attempt.stop.is_none() && attempt.in_hand().next().is_some());
        let (Some(attempt), Some(evidence)) = (attempt, &mut look.evidence) else {
            return Err(Refusal::unknown("no step is under way"));
        };
        let writes: Vec<_> = attempt.in_hand().map(|entry| &entry.write).collect();
        let switches = self.engine.switches().await;
        let facts = self.engine.facts(&mut evidence.reader, &evidence.subject.reference(), &writes, switches).await;
        let allowed = match (&look.consent, &facts) {
            (Err(refusal), _) if refusal.code == Code::NotOptedIn => Err(refusal.clone()),
            (_, Ok(facts)) => self.gate(facts).still_allows(attempt),
            (_, Err(_)) => Ok(()),
        };
        if let Err(refusal) = allowed {
            self.halt(Stop::Interrupted(refusal.reason));
        }
        facts
    }

    pub fn halt(&mut self, stop: Stop) {
        if let Some(attempt) = self.incident.running_mut() {
            attempt.halt(stop);
        }
    }

    /// How soon to look at a step that is being watched.
    pub async fn watch(&mut self) -> Next {
        self.note_helpers().await;
        let Some(attempt) = self.incident.running() else { return Next::Now };
        let now = Timestamp::now();
        let pause = if attempt.in_hand().any(|entry| entry.write.action() == Action::MountVolume) {
            // A helper may be in a pod's way at any moment, and each look lists the namespace's pods.
            Duration::from_secs(1)
        } else {
            (duration::between(attempt.started, now) / 10).clamp(Duration::from_millis(300), Duration::from_secs(5))
        };
        let settled = attempt.healed_since.zip(self.rule).map(|(since, rule)| duration::after(since, rule.settle));
        let moments = settled.into_iter().chain([attempt.deadline]).filter(|moment| *moment > now);
        Next::After(moments.map(|moment| duration::between(now, moment)).fold(pause, Duration::min))
    }

    /// For a permission that the daemon lacks.
    fn name_the_grant(&mut self) {
        let (rule, status) = (&self.incident.spec.rule, &mut self.incident.status);
        let advice = match self.engine.settings.selected(rule) {
            Some(selected) if selected.built_in => {
                format!("; in the Helm chart, check rbac.grant.{rule}, writeNamespaces and rbac.extraRules")
            }
            _ => "; in the Helm chart, check rbac.extraRules and writeNamespaces".into(),
        };
        if status.code == Some(Code::Forbidden) && !self.engine.is_person() && !status.reason.ends_with(&advice) {
            status.reason += &advice;
        }
    }

    /// Adds what the rule has to say about the way it ended.
    async fn conclude(&mut self, evidence: Option<&mut Evidence<'_>>) {
        if let Some(evidence) = evidence {
            let (rule, status) = (evidence.rule, &mut self.incident.status);
            status.summary.clone_from(&rule.summary);
            match status.phase {
                Some(Phase::GaveUp) => status.manual = evidence.words(&rule.manual).await,
                Some(Phase::Healed | Phase::Mitigated) => {
                    status.reason =
                        format!("{} {}", status.reason, evidence.words(&rule.afterwards).await).trim().into()
                }
                _ => {}
            }
        }
        if self.incident.is(Phase::GaveUp)
            && let Err(cause) = self.stop_failing_rule().await
        {
            // The gate counts the failures again by itself.
            tracing::warn!(cause = cause.reason, "cannot record that a rule is stopped");
        }
    }

    /// A stopped rule stays so until a person resumes it, also after its Incidents are gone.
    async fn stop_failing_rule(&mut self) -> Result<(), Refusal> {
        let engine = self.engine;
        if !matches!(engine.role, Role::Daemon(_)) {
            return Ok(());
        }
        self.save().await?;
        let (current, spec) = (engine.switches().await?, &self.incident.spec);
        let failing = engine.with_ledger(|ledger| ledger.failing(&spec.rule, &spec.object.namespace, &current));
        let Some(place) = failing else { return Ok(()) };
        tracing::warn!(rule = spec.rule, namespace = place, "the rule is stopped, since its fixes keep failing");
        let stop = (Switches::stop_key(&spec.rule, place), json!(format!("{:.0}", Timestamp::now())));
        Ok(switches::set(&engine.cluster.api, &engine.namespace, [stop].into_iter().collect()).await?)
    }

    pub async fn save(&mut self) -> Result<(), Refusal> {
        let is_orphan = self.incident.running().is_some()
            && self.incident.metadata.resource_version.is_empty()
            && matches!(self.engine.role, Role::Daemon(_));
        if (json!(self.incident.status) == json!(self.saved.status) && !is_orphan) || !self.has_room() {
            return Ok(());
        }
        self.still_leads()?;
        let saved = self.engine.incidents.save(&mut self.incident).await;
        // After a failure only the server knows how it stands, and the next turn asks it.
        self.saved = self.incident.clone();
        Ok(saved?)
    }

    /// The first of the two requests that store a new Incident, so that the journal needs only one.
    pub async fn open_record(&mut self) -> Result<(), Refusal> {
        if !self.incident.metadata.resource_version.is_empty() || !self.has_room() {
            return Ok(());
        }
        self.still_leads()?;
        let created = self.engine.incidents.create(&mut self.incident).await;
        Ok(created.inspect_err(|_| self.saved = self.incident.clone())?)
    }

    pub fn still_leads(&self) -> Result<(), Refusal> {
        match self.engine.term() {
            Some(term) if term == self.term => Ok(()),
            _ => Err(Refusal::new(Code::NotLeader, "this replica no longer holds the lease")),
        }
    }

    /// Records of things that were never written to are best effort: a flood of findings must not fill etcd.
    fn has_room(&self) -> bool {
        let is_stored = self.saved.status.phase.is_some() || !self.incident.metadata.resource_version.is_empty();
        if is_stored || !self.incident.status.steps.is_empty() || self.engine.is_person() {
            return true;
        }
        let (limits, all) = (&self.engine.settings.config.limits, self.engine.incidents.all());
        let idle = || all.iter().filter(|other| other.is_open() && other.status.steps.is_empty());
        let here = idle().filter(|other| other.spec.object.namespace == self.incident.spec.object.namespace).count();
        let observed = idle().filter(|other| other.is(Phase::Observed)).count();
        here < limits.records_per_namespace && (observed < limits.records || !self.incident.is(Phase::Observed))
    }
}
