//! The one door: a write needs a `Permit`, and only this module can make one.

use std::ops::Deref;

use jiff::Timestamp;

use super::record::DAY;
use super::{Attempt, Entry, Incident, Ledger, Switches};
use crate::config::{Config, Mode, window};
use crate::diagnose::{Consent, MODE};
use crate::object::ObjectRef;
use crate::plan::held::Held;
use crate::plan::{Action, Code, Plan, Refusal, Write, forbidden};
use crate::text::duration;

/// Clocks differ a little; an approval from further in the future would never expire.
const CLOCK_SKEW: std::time::Duration = std::time::Duration::from_secs(600);

pub struct Permit<T>(T);

impl<T> Deref for Permit<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// One write of a step.
pub struct Order {
    pub write: Write,
    pub token: String,
    pub holder: String,
    pub started: Timestamp,
    pub deadline: Timestamp,
}

/// The removal of a helper, or the end of a hold.
pub struct Release {
    pub write: Write,
    pub token: String,
    pub helper_uid: String,
}

/// An Event on this object, in this namespace.
pub struct Notice(pub ObjectRef, pub String);

/// What was just read about an object that a step concerns.
#[derive(Clone, Debug, Default)]
pub struct Party {
    pub object: ObjectRef,
    pub consent: Consent,
    /// Each of these names its marker.
    pub paused: Option<String>,
    pub git_ops: Option<String>,
    pub packaged: Option<String>,
    pub do_not_evict: Option<String>,
    pub held: Option<Held>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Authority {
    /// Annotations give the consent.
    Daemon { leading: bool, max_mode: Mode },
    /// A person's yes is the consent, for each plan.
    Person { override_git_ops: bool },
}

pub struct Gate<'a> {
    pub authority: Authority,
    pub config: &'a Config,
    pub switches: &'a Switches,
    pub incident: &'a Incident,
    pub subject: &'a Party,
    pub targets: &'a [Party],
    pub now: Timestamp,
}

impl Authority {
    pub fn consents(self, consent: &Consent, rule: &str) -> Result<(), Refusal> {
        let refuse = |reason| Err(Refusal::new(Code::NotOptedIn, reason));
        if let Some(reason) = consent.ignores(rule) {
            return refuse(reason);
        }
        match (self, &consent.problem) {
            (Self::Person { .. }, _) => Ok(()),
            (Self::Daemon { max_mode, .. }, _) if max_mode < Mode::Ask => {
                refuse(format!("the config sets maxMode: {max_mode} for this rule"))
            }
            _ if consent.mode >= Mode::Ask => Ok(()),
            (_, Some(problem)) => refuse(problem.clone()),
            (_, None) => {
                let place = &consent.given_by;
                refuse(format!(
                    "{place} has not opted in; to allow fixes: kubectl annotate --overwrite {} {MODE}=fix",
                    place.as_arguments()
                ))
            }
        }
    }
}

impl Gate<'_> {
    fn rule(&self) -> &str {
        &self.incident.spec.rule
    }

    fn parties(&self) -> impl Iterator<Item = &Party> {
        std::iter::once(self.subject).chain(self.targets)
    }

    fn party(&self, object: &ObjectRef) -> Result<&Party, Refusal> {
        self.parties()
            .find(|party| party.object == *object)
            .ok_or_else(|| Refusal::unknown(format!("{object} was not read")))
    }

    /// Before a step's first write. Gives the time of the approval that it uses, if it needs one.
    pub fn admit(&self, plan: &Plan, ledger: &Ledger) -> Result<Option<Timestamp>, Refusal> {
        self.authority.consents(&self.subject.consent, self.rule())?;
        if let Some(refusal) = &plan.refused {
            return Err(refusal.clone());
        }
        self.all_consent()?;
        plan.effective_writes().try_for_each(|write| self.may_write(write))?;
        self.is_not_paused()?;
        let is_daemon = matches!(self.authority, Authority::Daemon { .. });
        if is_daemon {
            self.was_not_reverted(plan)?;
            self.is_not_stopped(ledger)?;
        }
        let approval = match self.needs_approval(plan.safe, plan.writes.iter()) {
            Some(why) => Some(self.approval(plan, &why)?),
            None => None,
        };
        ledger.has_no_rival(plan)?;
        if is_daemon {
            self.is_in_window(plan)?;
            ledger.has_room(&self.subject.object, self.now)?;
        }
        Ok(approval)
    }

    /// While a step has writes to make or to release. A refusal ends the step.
    pub fn still_allows(&self, attempt: &Attempt) -> Result<(), Refusal> {
        self.all_consent()?;
        self.is_not_paused()?;
        match self.needs_approval(attempt.safe, attempt.in_hand().map(|entry| &entry.write)) {
            Some(why) if attempt.approved.is_none() => {
                Err(Refusal::new(Code::NeedsApproval, format!("it now needs approval: {why}")))
            }
            _ => Ok(()),
        }
    }

    /// Before each write.
    pub fn permit(&self, attempt: &Attempt, entry: &Entry) -> Result<Permit<Order>, Refusal> {
        if matches!(self.authority, Authority::Daemon { leading: false, .. }) {
            return Err(Refusal::new(Code::NotLeader, "this replica does not hold the lease"));
        }
        if attempt.stop.is_some() || !entry.is_unfinished() || self.subject.object.uid != attempt.subject_uid {
            return Err(Refusal::unknown("the step is over"));
        }
        self.still_allows(attempt)?;
        self.may_write(&entry.write)?;
        Ok(Permit(Order {
            write: entry.write.clone(),
            token: entry.token.clone(),
            holder: self.incident.name().into(),
            started: attempt.started,
            deadline: attempt.deadline,
        }))
    }

    /// For a person who takes a patch back.
    pub fn permit_undo(&self, write: Write) -> Result<Permit<Order>, Refusal> {
        if write.action() != Action::Patch || !matches!(self.authority, Authority::Person { .. }) {
            return Err(Refusal::new(Code::NeverAllowed, "only a person undoes, and only a patch"));
        }
        self.all_consent()?;
        self.is_not_paused()?;
        self.may_write(&write)?;
        Ok(Permit(Order {
            write,
            token: String::new(),
            holder: self.incident.name().into(),
            started: self.now,
            deadline: self.now,
        }))
    }

    fn all_consent(&self) -> Result<(), Refusal> {
        self.parties().try_for_each(|party| {
            self.authority.consents(&party.consent, self.rule())?;
            party.paused.as_ref().map_or(Ok(()), |why| Err(Refusal::new(Code::PausedOnPurpose, why)))
        })
    }

    fn is_not_paused(&self) -> Result<(), Refusal> {
        let refusal =
            |since| Refusal::new(Code::Paused, format!("unwedge is paused since {since}; `unwedge resume` ends that"));
        self.switches.paused_since().map_or(Ok(()), |since| Err(refusal(since)))
    }

    fn is_in_window(&self, plan: &Plan) -> Result<(), Refusal> {
        let Some(opening) = window::closed_until(&self.config.windows, self.now).filter(|_| !plan.safe) else {
            return Ok(());
        };
        let reason = format!("the step is not safe by itself, and waits for the maintenance window at {opening}");
        Err(Refusal::new(Code::OutsideWindow, reason).until(opening))
    }

    fn is_not_stopped(&self, ledger: &Ledger) -> Result<(), Refusal> {
        let (rule, namespace) = (self.rule(), self.subject.object.namespace.as_str());
        let is_stopped =
            self.switches.stopped().any(|(stopped, place)| stopped == rule && ["", namespace].contains(&place));
        if is_stopped || ledger.failing(rule, namespace, self.switches).is_some() {
            return Err(Refusal::new(
                Code::RuleStopped,
                format!(
                    "the rule is stopped, since its fixes kept failing; `unwedge resume --rule {rule}` starts it again"
                ),
            ));
        }
        Ok(())
    }

    fn may_write(&self, write: &Write) -> Result<(), Refusal> {
        if let Some(reason) = forbidden::write(write, &self.config.deletable_kinds) {
            return Err(Refusal::new(Code::NeverAllowed, reason));
        }
        let is_ours = |held: &Held| {
            self.incident.running().is_some_and(|attempt| attempt.writes.iter().any(|entry| entry.token == held.token))
        };
        for object in write.parties() {
            if let Some(held) = self.party(object)?.held.as_ref().filter(|held| !is_ours(held)) {
                return Err(Refusal::new(
                    Code::Held,
                    format!(
                        "{object} is held by {} until {}; if that is dead, `unwedge cleanup` releases it",
                        held.holder, held.deadline
                    ),
                ));
            }
        }
        let target = self.party(&write.target)?;
        let overridden = self.authority == Authority::Person { override_git_ops: true };
        match (write.action(), &target.git_ops, &target.do_not_evict) {
            (Action::Patch | Action::Hold, Some(tool), _) if !overridden => Err(Refusal::new(
                Code::GitOps,
                format!("{tool} manages {} and would revert the change; commit it instead", write.target),
            )),
            (action, _, Some(marker)) if action.is_destructive() => {
                Err(Refusal::new(Code::DoNotEvict, format!("{} is marked {marker}", write.target)))
            }
            _ => Ok(()),
        }
    }

    fn was_not_reverted(&self, plan: &Plan) -> Result<(), Refusal> {
        let status = &self.incident.status;
        let earlier = status
            .steps
            .iter()
            .filter(|attempt| attempt.occurrence < status.occurrence && attempt.subject_uid == status.subject_uid);
        let mut patches = earlier.flat_map(Attempt::done).filter(|entry| entry.write.action() == Action::Patch);
        match patches.find(|entry| plan.effective_writes().any(|write| write.intent() == entry.write.intent())) {
            None => Ok(()),
            Some(entry) => Err(Refusal::new(
                Code::Reverted,
                format!(
                    "an earlier fix of {} was reverted, and is not repeated; change it where it comes from",
                    entry.write.target
                ),
            )),
        }
    }

    /// Says why, if it does.
    fn needs_approval<'w>(&self, safe: bool, mut writes: impl Iterator<Item = &'w Write>) -> Option<String> {
        let Authority::Daemon { max_mode, .. } = self.authority else {
            return Some("a person decides".into());
        };
        if max_mode < Mode::Fix {
            return Some(format!("the config sets maxMode: {max_mode} for this rule"));
        }
        if let Some(party) = self.parties().find(|party| party.consent.mode < Mode::Fix) {
            return Some(format!("{} is in mode {}", party.consent.given_by, party.consent.mode));
        }
        if self.parties().all(|party| party.consent.auto_approves(self.rule())) {
            return None;
        }
        if !safe {
            return Some("the step is not safe by itself".into());
        }
        writes.find_map(|write| {
            let tool = self.party(&write.target).ok()?.packaged.as_ref().filter(|_| !write.changes().is_empty())?;
            Some(format!("{tool} manages {}", write.target))
        })
    }

    fn approval(&self, plan: &Plan, why: &str) -> Result<Timestamp, Refusal> {
        let remark = match &self.incident.spec.approval {
            Some(given) if self.incident.status.steps.iter().any(|attempt| attempt.approved == Some(given.at)) => "",
            Some(given) if given.plan != plan.id => " (the last approval was for another plan)",
            Some(given)
                if duration::between(given.at, self.now) > DAY
                    || duration::between(self.now, given.at) > CLOCK_SKEW =>
            {
                " (the last approval has expired)"
            }
            Some(given) => return Ok(given.at),
            None => "",
        };
        Err(Refusal::new(
            Code::NeedsApproval,
            format!("{why}{remark}; to approve: unwedge approve {} --plan {}", self.incident.name(), plan.id),
        ))
    }
}

/// A release needs no consent, and no pause stops it: nothing may keep us from cleaning up.
pub fn permit_release(release: Release) -> Result<Permit<Release>, Refusal> {
    match forbidden::write(&release.write, &[]) {
        None if release.write.action().needs_release() => Ok(Permit(release)),
        reason => Err(Refusal::new(
            Code::NeverAllowed,
            reason.unwrap_or_else(|| "only a helper or a hold is released".into()),
        )),
    }
}

/// `place` is the consent of the namespace that the Event would be written in.
pub fn permit_notice(
    authority: Authority,
    switches: &Switches,
    rule: &str,
    subject: &Party,
    place: &Consent,
    namespace: &str,
) -> Option<Permit<Notice>> {
    let consents = [&subject.consent, place].iter().all(|consent| authority.consents(consent, rule).is_ok());
    let is_leader = matches!(authority, Authority::Daemon { leading: true, .. });
    (consents && is_leader && switches.paused_since().is_none())
        .then(|| Permit(Notice(subject.object.clone(), namespace.into())))
}

impl From<&Entry> for Release {
    fn from(entry: &Entry) -> Self {
        Self { write: entry.write.clone(), token: entry.token.clone(), helper_uid: entry.helper_uid.clone() }
    }
}
