//! Drives one Incident from verdict to close. A turn is one fresh look and at most one write,
//! so a crash fits between any two, and nothing is written on an old belief.

mod act;
mod case;
mod look;
mod notice;
pub mod parties;
mod release;
mod signals;
mod start;
mod turn;
mod undo;

use std::rc::Rc;
use std::time::Duration;

use jiff::Timestamp;

use crate::cluster::lease::Lease;
use crate::cluster::{Cluster, Incidents, switches};
use crate::config::{Mode, Settings};
use crate::incident::gate::{Authority, Gate};
use crate::incident::{Incident, Ledger, Switches};
use crate::plan::Refusal;
#[cfg(test)]
pub use case::Reading;
pub use case::{Case, Clock, Histories, History};
use parties::Facts;
pub use signals::Signals;

pub enum Role {
    Daemon(Rc<Lease>),
    /// The daemon up to the gate, with no lease and no write.
    DryRun,
    /// `fix`: a person's yes is the consent, and `for` is not waited out.
    Person {
        override_git_ops: bool,
    },
}

pub struct Engine {
    pub cluster: Cluster,
    pub settings: Settings,
    pub incidents: Incidents,
    /// The daemon's.
    pub namespace: String,
    pub role: Role,
    /// Once set, nothing starts, and what runs is released for this reason.
    stopping: tokio::sync::SetOnce<String>,
}

/// When the case wants its next turn.
#[derive(Clone, Debug, PartialEq)]
pub enum Next {
    Now,
    After(Duration),
    /// Nothing is expected, so looks may back off, though not beyond this.
    Standing {
        at_latest: Option<Duration>,
    },
    /// When a running step ends.
    Turn,
    /// Only when the subject or its consent changes.
    Asleep,
}

impl Engine {
    pub fn new(cluster: Cluster, settings: Settings, namespace: String, role: Role) -> Self {
        let incidents = match role {
            Role::Daemon(_) => Incidents::stored(&cluster.api, &namespace),
            Role::DryRun | Role::Person { .. } => Incidents::in_memory(),
        };
        Self { cluster, settings, incidents, namespace, role, stopping: tokio::sync::SetOnce::new() }
    }

    /// An error is a request that failed; the turn can be tried again.
    pub async fn turn(&self, case: &mut Case) -> Result<Next, Refusal> {
        let Some(term) = self.term() else { return Ok(Next::Asleep) };
        let stored = self.incidents.load(&case.incident_name()).await?;
        let incident = stored.map_or_else(|| Incident::new(&case.rule, &case.subject), Rc::unwrap_or_clone);
        turn::Turn::new(self, term, incident).play(case).await
    }

    pub fn stop(&self, reason: &str) {
        let _ = self.stopping.set(reason.into());
    }

    pub fn is_stopping(&self) -> bool {
        self.stopping.initialized()
    }

    pub async fn stopped(&self) {
        self.stopping.wait().await;
    }

    /// Names the unbroken stretch of time in which we may act; `None` outside one.
    pub fn term(&self) -> Option<String> {
        match &self.role {
            Role::Daemon(lease) => lease.term(),
            Role::DryRun | Role::Person { .. } => Some("local".into()),
        }
    }

    fn authority(&self, rule: &str, term: &str) -> Authority {
        let max_mode = self.settings.selected(rule).map_or(Mode::Off, |selected| selected.max_mode);
        match self.role {
            Role::Daemon(_) => Authority::Daemon { leading: self.term().as_deref() == Some(term), max_mode },
            Role::DryRun => Authority::Daemon { leading: false, max_mode },
            Role::Person { override_git_ops } => Authority::Person { override_git_ops },
        }
    }

    fn gate<'g>(&'g self, incident: &'g Incident, term: &str, facts: &'g Facts) -> Gate<'g> {
        Gate {
            authority: self.authority(&incident.spec.rule, term),
            config: &self.settings.config,
            switches: &facts.switches,
            incident,
            subject: &facts.subject,
            targets: &facts.targets,
            now: Timestamp::now(),
        }
    }

    /// A ledger is out of date as soon as another turn runs, so none is held across an `await`.
    pub fn with_ledger<T>(&self, count: impl FnOnce(&Ledger) -> T) -> T {
        count(&Ledger::new(self.incidents.all().iter().map(AsRef::as_ref), &self.settings.config.limits))
    }

    fn is_person(&self) -> bool {
        matches!(self.role, Role::Person { .. })
    }

    /// A person who may not read them has been told so before being asked.
    pub async fn switches(&self) -> Result<Switches, Refusal> {
        match switches::read(&self.cluster.api, &self.namespace).await {
            Err(failure) if failure.is(403) && self.is_person() => Ok(Switches::default()),
            read => Ok(read?),
        }
    }
}
