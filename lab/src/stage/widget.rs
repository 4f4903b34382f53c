//! A made-up stuck state for each kind of write: a Widget that waits until something is done to a
//! target, with the rule that does it and a stand-in controller that notices.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{resize, workload};
use crate::stand_in::StandIn;
use crate::{Api, ApiError, Json, Lab, crds, object, until};

pub const RULE: &str = "widget-stuck";
pub const HELD: &str = "unwedge.io/held";
/// Of the Deployment that [`Action::Hold`] stops.
pub const REPLICAS: u32 = 2;

const API_VERSION: &str = "drill.lab.test/v1";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    /// Mounts a claim in a helper pod.
    Helper,
    /// Changes `data.setting` of a ConfigMap from `bad` to `good`.
    Patch,
    /// Evicts a StatefulSet's pod, which comes back under the same name.
    Evict,
    /// Deletes such a pod.
    Delete,
    /// Changes the Widget's own `spec.setting` while a Deployment is stopped.
    Hold,
}

impl Action {
    pub const ALL: [Self; 5] = [Self::Helper, Self::Patch, Self::Evict, Self::Delete, Self::Hold];

    pub fn is_destructive(self) -> bool {
        matches!(self, Self::Evict | Self::Delete)
    }

    pub fn needs_release(self) -> bool {
        matches!(self, Self::Helper | Self::Hold)
    }

    /// A user's rule of one step, which needs approval.
    pub fn rule(self) -> Value {
        let set = |each, path| json!({"each": each, "path": path, "set": "'good'"});
        let (kind, step) = match self {
            Self::Helper => ("PersistentVolumeClaim", json!({"mountVolume": "targets"})),
            Self::Patch => ("ConfigMap", json!({"patch": set("targets", "data.setting")})),
            Self::Evict => ("Pod", json!({"evict": "targets"})),
            Self::Delete => ("Pod", json!({"delete": "targets"})),
            Self::Hold => (
                "Deployment.apps",
                json!({
                    "hold": {"each": "targets", "path": "spec.replicas", "set": "0", "until": "podsGone"},
                    "patch": set("self", "spec.setting"),
                }),
            ),
        };
        json!({
            "apiVersion": "unwedge.io/v1", "kind": "Rule", "name": RULE,
            "summary": "The widget waits for its target.",
            "subject": ["Widget.drill.lab.test"],
            "suspect": "self.spec.wanted && self.?status.?phase.orValue('') != 'Ready'",
            "let": {"targets": {"list": [kind], "where": "it.label('app') == self.spec.target"}},
            "stuck": "size(targets) > 0",
            "for": "1s",
            "since": "self.metadata.creationTimestamp",
            "fix": [step],
            "healed": "self.?status.?phase.orValue('') == 'Ready'",
        })
    }
}

/// Creates a namespace in which the rule runs with no approval.
pub async fn consenting_namespace(lab: &Lab, suffix: &str) -> String {
    let namespace = lab.namespace(suffix, "fix").await;
    lab.annotate_namespace(&namespace, "unwedge.io/auto-approve", RULE).await;
    namespace
}

/// A stuck Widget and its target, both as they were when staged.
#[derive(Clone)]
pub struct Scene {
    pub action: Action,
    pub widget: Value,
    pub target: Value,
    api: Api,
}

impl Scene {
    pub async fn stage(lab: &Lab, action: Action, namespace: &str, name: &str) -> Self {
        lab.ensure_crd(crds::small(API_VERSION, "Widget", "widgets")).await;
        let api = lab.api.clone();
        let target = stage_target(&api, action, namespace, name).await;
        let widget = api.apply(widget(namespace, name, name)).await;
        Self { action, widget, target, api }
    }

    /// Another Widget that waits for the same target.
    pub async fn rival(&self, name: &str) -> Self {
        let widget = self.api.apply(widget(self.namespace(), name, self.widget.name())).await;
        Self { widget, ..self.clone() }
    }

    /// Deletes the Widget and creates one of the same name, which waits for nothing.
    pub async fn recreate_widget_unwanted(&self) {
        self.api.delete(&self.widget).await;
        let name = self.widget.name();
        self.api.apply(widget(self.namespace(), name, name).with(json!({"spec": {"wanted": false}}))).await;
    }

    /// Replaces the target by one of the same name, and gives that.
    pub async fn recreate_target(&self) -> Value {
        self.api.delete(&self.target).await;
        let uid = &self.target["metadata"]["uid"];
        self.api.wait_for(&self.target, "is gone", |it| it["metadata"]["uid"] != *uid).await;
        stage_target(&self.api, self.action, self.namespace(), self.widget.name()).await
    }

    pub fn namespace(&self) -> &str {
        self.widget.namespace()
    }

    /// As the command line names the Widget.
    pub fn subject(&self) -> String {
        format!("widget.drill.lab.test/{}", self.widget.name())
    }

    /// Whether what the rule does has been done. A helper counts only while it is there.
    pub async fn is_fixed(&self) -> bool {
        self.try_is_fixed().await.unwrap_or_else(|error| panic!("{error}"))
    }

    async fn try_is_fixed(&self) -> Result<bool, ApiError> {
        let now = async |object| Ok(self.api.try_get(object).await?.unwrap_or_default());
        Ok(match self.action {
            Action::Helper => {
                let pods = self.api.try_list("v1", "Pod", self.namespace()).await?;
                pods.iter()
                    .any(|pod| pod["spec"]["volumes"][0]["persistentVolumeClaim"]["claimName"] == self.target.name())
            }
            Action::Patch => now(&self.target).await?["data"]["setting"] == "good",
            Action::Evict | Action::Delete => {
                now(&self.target).await?["metadata"]["uid"] != self.target["metadata"]["uid"]
            }
            Action::Hold => now(&self.widget).await?["spec"]["setting"] == "good",
        })
    }

    pub async fn gets_fixed(&self) {
        until(&format!("the fix for {} is made", self.widget.name()), async || self.is_fixed().await).await;
    }

    pub async fn set_ready(&self, ready: bool) {
        let phase = if ready { "Ready" } else { "Stuck" };
        self.api.patch_status(&self.widget, json!({"phase": phase})).await;
    }

    /// Marks the Widget Ready, once, when the fix is made. After a pod's removal it takes its time, so
    /// that a daemon has the chance to remove the next one too.
    pub fn controller(&self) -> Controller {
        let asleep = Arc::new(AtomicBool::new(false));
        let (scene, is_asleep) = (self.clone(), asleep.clone());
        let lag = Duration::from_secs(if self.action.is_destructive() { 2 } else { 0 });
        let running = StandIn::spawn(async move {
            let mut unfixed_at = Instant::now();
            loop {
                tokio::time::sleep(Duration::from_millis(250)).await;
                if is_asleep.load(SeqCst) || !scene.try_is_fixed().await.unwrap_or(false) {
                    unfixed_at = Instant::now();
                } else if unfixed_at.elapsed() > lag
                    && scene.api.try_patch_status(&scene.widget, json!({"phase": "Ready"})).await.is_ok()
                {
                    return;
                }
            }
        });
        Controller { asleep, _running: running }
    }
}

#[must_use = "the controller stops when it is dropped"]
pub struct Controller {
    asleep: Arc<AtomicBool>,
    _running: StandIn,
}

impl Controller {
    /// The Widget stays stuck until [`Self::wake`], whatever is done for it.
    pub fn sleep(&self) {
        self.asleep.store(true, SeqCst);
    }

    pub fn wake(&self) {
        self.asleep.store(false, SeqCst);
    }
}

/// A stuck Widget, not yet created, that waits for what wears the label `app: <target>`.
pub fn widget(namespace: &str, name: &str, target: &str) -> Value {
    object(API_VERSION, "Widget", namespace, name)
        .with(json!({"spec": {"wanted": true, "target": target, "setting": "bad"}}))
}

async fn stage_target(api: &Api, action: Action, namespace: &str, name: &str) -> Value {
    let labelled = json!({"metadata": {"labels": {"app": name}}});
    match action {
        Action::Helper => resize::bind(api, resize::claim(namespace, name).with(labelled)).await,
        Action::Patch => {
            let map = object("v1", "ConfigMap", namespace, name).with(labelled);
            api.apply(map.with(json!({"data": {"setting": "bad"}}))).await
        }
        Action::Evict | Action::Delete => {
            api.apply(workload::unscheduled("StatefulSet", namespace, name, 1)).await;
            let pod = object("v1", "Pod", namespace, &format!("{name}-0"));
            api.wait_for(&pod, "exists", Value::is_object).await
        }
        Action::Hold => {
            let deployment = api.apply(workload::unscheduled("Deployment", namespace, name, REPLICAS)).await;
            api.wait_for(&deployment, "has its pods", |it| it["status"]["replicas"] == REPLICAS).await
        }
    }
}
