//! `run`: watches find suspects, the queue gives each its turns, and people hear of what changes.

mod allocator;
mod announce;
mod http;
mod leadership;
mod message;
mod metrics;
mod notify;
mod observe;
mod prune;
mod queue;
mod watches;
mod work;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use tokio::sync::Notify;
use tokio::task::spawn_local;
use tokio::time::timeout;

use crate::cluster::Resource;
use crate::cluster::lease::{self, Lease};
use crate::diagnose::Consent;
use crate::engine::{Engine, Histories, Role, Signals};
use crate::incident::Switches;
use crate::object::ObjectRef;
use crate::plan::Refusal;
use announce::Announcer;
use metrics::Metrics;
use queue::Queue;
use watches::Watches;

/// With the rest of the stop, it stays inside a pod's default 30 seconds.
const RELEASES_WITHIN: Duration = Duration::from_secs(20);
const LAST_WORDS_WITHIN: Duration = Duration::from_secs(3);

struct Daemon {
    engine: Engine,
    queue: RefCell<Queue>,
    /// A case may be due earlier than the worker thinks.
    queue_changed: Notify,
    histories: RefCell<Histories>,
    watches: Watches,
    metrics: Metrics,
    announcer: Announcer,
    /// The term for which the Incidents have been read. No turn is taken in any other.
    term: RefCell<Option<String>>,
    /// Only to notice a change: the gate reads these afresh. Namespaces without annotations are left out.
    consents: RefCell<HashMap<String, Consent>>,
    switches: RefCell<Switches>,
    turns_under_way: Cell<usize>,
}

pub async fn run(engine: Engine) -> Result<(), String> {
    allocator::map_large_blocks();
    let mut signals = Signals::new()?;
    let announcer = Announcer::new(&engine.settings.config)?;
    tokio::select! {
        checked = check_installation(&engine) => checked.map_err(|refusal| refusal.reason)?,
        () = signals.next() => return Ok(()),
    }
    let listener = http::listen(engine.settings.config.listen).await?;
    let daemon = Rc::new(Daemon {
        metrics: Metrics::new(&engine.settings).map_err(|error| format!("cannot set up the metrics: {error}"))?,
        watches: Watches::default(),
        queue: RefCell::default(),
        queue_changed: Notify::new(),
        histories: RefCell::default(),
        term: RefCell::default(),
        consents: RefCell::default(),
        switches: RefCell::default(),
        turns_under_way: Cell::default(),
        announcer,
        engine,
    });
    let engine = &daemon.engine;
    let (rules, dry_run) = (engine.settings.finding_rules().count(), daemon.lease().is_none());
    tracing::info!(version = env!("CARGO_PKG_VERSION"), namespace = engine.namespace, rules, dry_run, "started");

    spawn_local(http::serve(daemon.clone(), listener));
    let duties = async {
        tokio::join!(
            daemon.follow_own_records(),
            daemon.follow_kinds(),
            daemon.lead(),
            daemon.work(),
            daemon.prune(),
            daemon.deliver_news()
        )
    };
    let stop = async {
        signals.next().await;
        tracing::info!("stopping");
        if timeout(RELEASES_WITHIN, daemon.release_all()).await.is_err() {
            tracing::error!("not all could be released; the next leader or `unwedge cleanup` will do it");
        }
        let _ = timeout(LAST_WORDS_WITHIN, daemon.announcer.drained()).await;
    };
    tokio::select! {
        _ = duties => {}
        () = stop => {}
    }
    if let Some(lease) = daemon.lease()
        && let Err(failure) = lease.resign().await
    {
        tracing::warn!(cause = failure.message, "cannot give up the lease; it will expire");
    }
    Ok(())
}

/// What no retry would mend is said once, at the start.
async fn check_installation(engine: &Engine) -> Result<(), Refusal> {
    let (api, home) = (&engine.cluster.api, &engine.namespace);
    api.get(&format!("{}?limit=1", Resource::known("v1", "Namespace", false).collection(""))).await?;
    if matches!(engine.role, Role::DryRun) {
        return Ok(());
    }
    if engine.cluster.get(&ObjectRef::core("Namespace", "", home)).await?.is_none() {
        return Err(Refusal::unknown(format!(
            "there is no namespace {home:?} for the Incidents; create it, or name another with --daemon-namespace"
        )));
    }
    engine.incidents.refresh().await?;
    lease::read(api, home).await?;
    engine.switches().await.map(drop)
}

impl Daemon {
    /// `None` in a dry run.
    fn lease(&self) -> Option<&Lease> {
        match &self.engine.role {
            Role::Daemon(lease) => Some(lease),
            Role::DryRun | Role::Person { .. } => None,
        }
    }

    fn may_act(&self) -> bool {
        self.engine.term().is_some_and(|term| self.term.borrow().as_ref() == Some(&term))
    }

    fn edit_queue<T>(&self, edit: impl FnOnce(&mut Queue) -> T) -> T {
        self.queue_changed.notify_one();
        edit(&mut self.queue.borrow_mut())
    }
}
