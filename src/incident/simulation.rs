//! Seeded random histories against the state machine and the gate, with the invariants of the fault tests.
//! The world is a model of one subject; its `turn` has the engine's order: settle, look, decide, journal, write.

use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;
use jiff::Timestamp;
use serde_json::json;

use super::gate::{Authority, Gate, Party};
use super::record::DAY;
use super::{Approval, Attempt, Decision, Incident, Ledger, Observation, Phase, Progress, Seen, Stop, Switches, next};
use crate::config::{Config, Mode};
use crate::diagnose::{Consent, Recovery};
use crate::object::{Object, ObjectRef};
use crate::plan::{Helper, Operation, Plan, Refusal, Write};

const SETTLE: Duration = Duration::from_secs(30);
const WITHIN: Duration = Duration::from_secs(120);
const MODES: [&str; 6] = ["fix", "fix", "fix", "ask", "observe", "off"];

struct World {
    random: Rng,
    now: Timestamp,
    config: Config,
    /// One write for each step.
    ladder: Vec<Operation>,
    stored: Incident,
    uid: u32,
    seen: Seen,
    mode: &'static str,
    paused: bool,
    leader: u32,
    /// Whether requests fail, and the daemon dies.
    faulty: bool,
    well_since: Option<Timestamp>,
    last_release: Option<Timestamp>,
    /// The tokens of the writes that landed, and of those among them that are still in place.
    landed: BTreeSet<String>,
    in_place: BTreeSet<String>,
    destroyed: BTreeSet<(u32, usize)>,
    approvals_used: BTreeSet<Timestamp>,
    starts: Vec<Timestamp>,
}

impl World {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let hold = Operation::Hold { changes: Vec::new(), until_pods_gone: false };
        let touch = Operation::Touch { annotations: Vec::new() };
        let operations =
            [Operation::MountVolume { helper: Helper::default() }, Operation::Evict, Operation::Delete, hold, touch];
        Self {
            ladder: (0..random.usize(1..=3)).map(|_| random.choice(&operations).unwrap().clone()).collect(),
            random,
            now: Timestamp::UNIX_EPOCH,
            config: Config::default(),
            stored: Incident::new("rule", &ObjectRef::core("Service", "a", "subject")),
            uid: 0,
            seen: Seen::Stuck,
            mode: "fix",
            paused: false,
            leader: 0,
            faulty: true,
            well_since: None,
            last_release: None,
            landed: BTreeSet::new(),
            in_place: BTreeSet::new(),
            destroyed: BTreeSet::new(),
            approvals_used: BTreeSet::new(),
            starts: Vec::new(),
        }
    }

    fn something_happens(&mut self) {
        self.now += Duration::from_secs(self.random.choice([1, 1, 2, 5, 20, 40, 200]).unwrap());
        match self.random.u8(..60) {
            0..4 => self.seen = Seen::Clear,
            4..8 => self.seen = Seen::Stuck,
            8 => self.seen = Seen::Unknown(Refusal::unknown("unreadable")),
            9 => self.seen = Seen::Gone,
            10 => self.uid += 1,
            11..15 => self.mode = self.random.choice(MODES).unwrap(),
            15..18 => self.paused = self.random.u8(..3) == 0,
            18 => self.now += DAY,
            19..30 => self.approve(),
            _ => {}
        }
    }

    fn approve(&mut self) {
        if let Some(plan) = self.stored.status.plan.as_ref().filter(|_| self.stored.is(Phase::AwaitingApproval)) {
            self.stored.spec.approval = Some(Approval { plan: plan.id.clone(), at: self.now });
        }
    }

    fn fails(&mut self) -> bool {
        let fails = self.faulty && self.random.u8(..8) == 0;
        self.leader += u32::from(fails && self.random.bool());
        fails
    }

    fn party(&self, kind: &str) -> Party {
        let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "a", "annotations": {"unwedge.io/mode": self.mode}}});
        let object = ObjectRef { uid: self.uid.to_string(), ..ObjectRef::core(kind, "a", "subject") };
        Party { object, consent: Consent::of_namespace(&Object::from_value(&namespace)), ..Party::default() }
    }

    fn ask<T>(&self, incident: &Incident, question: impl FnOnce(Gate) -> T) -> T {
        let state = Object::view((&json!({"data": {"paused": self.paused.then_some("now")}})).into());
        question(Gate {
            authority: Authority::Daemon { leading: true, max_mode: Mode::Fix },
            config: &self.config,
            switches: &Switches::read(Some(&state)),
            incident,
            subject: &self.party("Service"),
            targets: &["Pod", "PersistentVolumeClaim"].map(|kind| self.party(kind)),
            now: self.now,
        })
    }

    fn plan(&self, step: usize) -> Option<Plan> {
        let operation = self.ladder.get(step - 1)?.clone();
        let is_helper = matches!(operation, Operation::MountVolume { .. });
        let write =
            Write { target: self.party(if is_helper { "PersistentVolumeClaim" } else { "Pod" }).object, operation };
        let (id, safe) = (format!("{}-{step}", self.uid), !write.action().is_destructive());
        Some(Plan {
            id,
            step,
            summary: String::new(),
            safe,
            warnings: Vec::new(),
            writes: vec![write],
            commit: None,
            refused: None,
        })
    }

    fn look(&mut self) -> Observation {
        let seen = if self.mode == "off" { Seen::Ignored("off".into()) } else { self.seen.clone() };
        let recovery = match seen {
            Seen::Clear => Some(Recovery::Healed),
            Seen::Stuck => Some(Recovery::Neither),
            _ => None,
        };
        self.well_since = (seen == Seen::Clear).then(|| self.well_since.unwrap_or(self.now));
        Observation {
            uid: if matches!(seen, Seen::Gone | Seen::Ignored(_)) { String::new() } else { self.uid.to_string() },
            seen,
            ripe: true,
            recovery,
            opted_in: ["ask", "fix"].contains(&self.mode),
            heals_by_going: false,
            settle: SETTLE,
            ladder: self.ladder.len(),
        }
    }

    /// `None` where a request failed, and what was not stored is lost.
    fn turn(&mut self) -> Option<()> {
        let mut incident = self.stored.clone();
        if let Some(attempt) = incident.running_mut() {
            for entry in attempt.writes.iter_mut().filter(|entry| entry.state == Progress::Sent) {
                match self.landed.contains(&entry.token) {
                    true => entry.state = Progress::Done,
                    false if attempt.stop.is_some() => entry.state = Progress::Skipped,
                    false => {}
                }
            }
            attempt.take_over(&self.leader.to_string());
        }
        if let Some(Err(refusal)) =
            incident.running().map(|attempt| self.ask(&incident, |gate| gate.still_allows(attempt)))
        {
            incident.running_mut()?.halt(Stop::Interrupted(refusal.reason));
        }
        let observation = self.look();
        match next(&mut incident, &observation, self.now) {
            Decision::Start(step) => self.start(&mut incident, step, observation.opted_in)?,
            Decision::Write(index) if observation.seen == Seen::Stuck => self.write(&mut incident, index)?,
            Decision::Write(index) => incident.running_mut()?.skip(index),
            Decision::Release(index) => {
                let entry = &mut incident.running_mut()?.writes[index];
                (!self.fails()).then(|| self.in_place.remove(&entry.token))?;
                (entry.released, self.last_release) = (Some(self.now), Some(self.now));
            }
            Decision::Forget => {
                assert!(incident.status.steps.is_empty(), "the record of a step is forgotten");
                incident.status = Default::default();
            }
            Decision::Verify | Decision::Again | Decision::Rest => {}
        }
        self.store(&incident)
    }

    fn start(&mut self, incident: &mut Incident, step: usize, opted_in: bool) -> Option<()> {
        incident.status.plan = self.plan(step);
        let plan = self.plan(step).ok_or(Refusal::new(crate::plan::Code::NoFix, "the ladder has ended"));
        let admit =
            |plan: &Plan| self.ask(incident, |gate| gate.admit(plan, &Ledger::new([&*incident], &self.config.limits)));
        match plan.and_then(|plan| Ok((admit(&plan)?, plan))) {
            Ok((approved, plan)) => {
                let token = self.random.u64(..).to_string();
                let attempt = Attempt::new(&plan, WITHIN, &self.leader.to_string(), self.now, || token.clone())?;
                incident.begin(Attempt { approved, ..attempt }, self.now);
                self.write(incident, 0)
            }
            Err(refusal) => {
                incident.hold_back(&refusal, opted_in, self.now);
                Some(())
            }
        }
    }

    fn write(&mut self, incident: &mut Incident, index: usize) -> Option<()> {
        let attempt = incident.running()?.clone();
        let order = self.ask(incident, |gate| gate.permit(&attempt, &attempt.writes[index])).ok()?;
        incident.running_mut()?.writes[index].state = Progress::Sent;
        self.store(incident)?;
        (!self.fails()).then_some(())?;

        assert!(!self.paused && ["ask", "fix"].contains(&self.mode), "a write without consent");
        assert_eq!(attempt.subject_uid, self.uid.to_string(), "a write for another object of that name");
        assert!(attempt.approved.is_some() || (attempt.safe && self.mode == "fix"), "a write without approval");
        assert!(attempt.approved.is_none_or(|time| self.approvals_used.insert(time)), "an approval is used twice");
        assert!(self.landed.insert(order.token.clone()), "a write lands twice");
        let is_destructive = order.write.action().is_destructive();
        assert!(
            !is_destructive || self.destroyed.insert((attempt.occurrence, attempt.step)),
            "a destructive step runs twice"
        );
        self.starts.push(attempt.started);
        let today = self.starts.iter().filter(|start| **start + DAY > attempt.started).count();
        assert!(today <= self.config.limits.attempts_per_object_per_day, "{today} steps in a day");
        self.in_place.extend(order.write.action().needs_release().then(|| order.token.clone()));
        // The reply may be lost.
        (!self.fails()).then(|| incident.running_mut().map(|attempt| attempt.writes[index].state = Progress::Done))?
    }

    fn store(&mut self, incident: &Incident) -> Option<()> {
        (!self.fails()).then_some(())?;
        if incident.is(Phase::Healed) && self.stored.running().is_some() {
            let since = self.well_since.expect("healed, but not well").max(self.last_release.unwrap_or_default());
            assert!(since + SETTLE <= self.now, "healed before it settled");
        }
        assert!(self.in_place.is_empty() || incident.running().is_some(), "a step has ended with something in place");
        assert!(incident.running().is_none() || !incident.may_be_pruned(self.now + DAY * 9), "a journal may be pruned");
        self.stored = serde_json::from_value(json!(incident)).unwrap();
        Some(())
    }

    fn calm_down(&mut self, turns: usize) {
        self.faulty = false;
        for _ in 0..turns {
            self.now += Duration::from_secs(20);
            self.turn();
        }
    }
}

#[test]
fn no_history_breaks_a_promise_and_every_step_ends() {
    let mut phases = BTreeSet::new();
    for seed in 0..120 {
        println!("seed {seed}");
        let mut world = World::new(seed);
        for _ in 0..100 {
            world.something_happens();
            world.turn();
            phases.extend(world.stored.status.phase);
        }
        world.paused = true;
        world.calm_down(30);
        assert!(world.in_place.is_empty() && world.stored.running().is_none(), "{:#?}", world.stored.status);
    }
    assert_eq!(phases.len(), 7, "the histories reach all but Mitigated and Undone: {phases:?}");
}

#[test]
fn a_fix_that_works_heals_whatever_faults_came_before() {
    for seed in 0..100 {
        println!("seed {seed}");
        let mut world = World::new(seed);
        for turn in 0..40 {
            world.now += Duration::from_secs(1);
            world.faulty = turn < 20;
            world.approve();
            world.turn();
            world.seen = if world.landed.is_empty() { Seen::Stuck } else { Seen::Clear };
        }
        world.calm_down(5);
        assert!(world.stored.is(Phase::Healed) && world.landed.len() == 1, "{:#?}", world.stored.status);
    }
}
