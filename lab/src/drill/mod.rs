//! A fault drill: one stuck Widget, unwedge behind the proxy, and the promises that must hold whatever happens.

mod promises;

use serde_json::{Value, json};

pub use promises::assert_nothing_left;

use crate::proxy::{Call, Caught, Proxy, Trap};
use crate::stage::widget::{Action, Controller, REPLICAS, RULE, Scene, consenting_namespace};
use crate::stand_in::{StandIn, kubelet};
use crate::{Json, Lab, PATIENCE, Process, Unwedge, quick_rules, until};

/// What a request of the daemon is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// A read in the Widget's namespace.
    Evidence,
    /// A write to an Incident.
    Journal,
    /// A write of the step itself.
    Fix,
    /// The removal of a helper, or the end of a hold.
    Release,
    Other,
}

pub struct Drill {
    pub lab: Lab,
    pub scene: Scene,
    pub controller: Controller,
    pub unwedge: Unwedge,
    pub proxy: Proxy,
    /// It finishes the deletion of helpers.
    _kubelet: Option<StandIn>,
}

impl Drill {
    /// The namespace consents, and no daemon runs yet. `config` is merged over the rule's own.
    pub async fn stage(lab: Lab, action: Action, config: Value) -> Self {
        Self::with_rule(lab, action, &action.rule(), config).await
    }

    /// With a variant of the action's rule.
    pub async fn with_rule(lab: Lab, action: Action, rule: &Value, config: Value) -> Self {
        let file = lab.file("widget.yaml", &format!("{rule:#}"));
        let own = quick_rules(&[RULE]).with(json!({"ruleFiles": [file]}));
        let namespace = consenting_namespace(&lab, "app").await;
        let scene = Scene::stage(&lab, action, &namespace, "one").await;
        Self {
            unwedge: lab.install(own.with(config)).await,
            proxy: Proxy::start(&lab.plane).await,
            controller: scene.controller(),
            _kubelet: if action == Action::Helper { Some(kubelet::start(&lab).await) } else { None },
            scene,
            lab,
        }
    }

    /// A config under which another daemon takes over within seconds.
    pub fn quick_failover() -> Value {
        json!({"leaseDuration": "3s"})
    }

    /// Starts a daemon behind the proxy, and does not wait for it.
    pub fn spawn(&self) -> Process {
        self.unwedge.spawn_via(self.proxy.url(), &[])
    }

    /// Tells what a call is for.
    pub fn purposes(&self) -> impl Fn(&Call) -> Purpose + Send + 'static {
        let namespace = self.scene.namespace().to_owned();
        move |call| {
            let theirs = call.path.contains(&format!("/namespaces/{namespace}/")) && !call.is_for("events");
            let name = call.path.rsplit('/').next().unwrap_or_default();
            match (call.writes(), theirs) {
                (true, true) if is_release(name, &call.body) => Purpose::Release,
                (true, true) => Purpose::Fix,
                (true, false) if call.is_for("incidents") => Purpose::Journal,
                (false, true) if call.method == "GET" && !call.is_watch() => Purpose::Evidence,
                _ => Purpose::Other,
            }
        }
    }

    /// Catches the first call for this purpose, and no other.
    pub fn trap_first(&self, purpose: Purpose) -> Trap {
        let purpose_of = self.purposes();
        self.proxy.trap_nth(1, move |call| purpose_of(call) == purpose)
    }

    /// Waits until `daemon` leads, and only then lets the Widget heal.
    pub async fn hand_over_to(&self, daemon: &Process) {
        until("the daemon leads", async || daemon.leads().await).await;
        self.controller.wake();
    }

    pub async fn reaches(&self, phase: &str) -> Value {
        self.unwedge.reaches(RULE, &self.scene.widget, phase).await
    }

    /// Waits until the Incident about this Widget gives `code` as the reason why nothing is done.
    pub async fn held_back(&self, scene: &Scene, code: &str) -> Value {
        let says_so = |it: &Value| it["status"]["code"] == code;
        self.unwedge.incident_where(RULE, &scene.widget, code, says_so).await
    }

    /// Waits until the Widget is healed, then checks the promises.
    pub async fn heals(&self) {
        self.reaches("Healed").await;
        assert_eq!(self.lab.api.get(&self.scene.widget).await["status"]["phase"], "Ready");
        assert!(!self.fix_writes().is_empty(), "it healed with no write in the audit log");
        self.assert_promises_kept().await;
    }
}

/// The next call in the trap, which must come.
pub async fn sprung(trap: &mut Trap) -> Caught {
    let caught = tokio::time::timeout(PATIENCE, trap.next()).await;
    caught.expect("waited in vain for the request that the trap is set for")
}

/// By the name that a write goes to, and by its JSON Patch.
fn is_release(name: &str, body: &Value) -> bool {
    let restores = |it: &Value| it["op"] != "test" && it["path"] == "/spec/replicas" && it["value"] == REPLICAS;
    let removes_helper = name.starts_with("unwedge-mount-") && body["kind"] != "Pod";
    removes_helper || body.items().iter().any(restores)
}
