//! One rule, a namespace for its stuck state and one for its look-alikes, and what every test asks of them.

use lab::stand_in::StandIn;
use lab::stand_in::kubelet::{self, POD_STATE};
use lab::{Api, Json, Lab, Process, Unwedge, Value, eventually, json, quick_rules, seconds, stays};

pub struct Scene {
    pub lab: Lab,
    pub api: Api,
    /// In mode `fix`, so a step that is not safe asks.
    pub namespace: String,
    /// Here every step counts as approved.
    pub alike: String,
    pub unwedge: Unwedge,
    rule: &'static str,
    _kubelet: StandIn,
}

impl Scene {
    pub async fn of(rule: &'static str) -> Self {
        Self::with_config(rule, quick_rules(&[rule])).await
    }

    pub async fn with_config(rule: &'static str, config: Value) -> Self {
        let lab = Lab::shared(env!("CARGO_BIN_EXE_unwedge")).await;
        let (namespace, alike) = (lab.namespace("stuck", "fix").await, lab.namespace("alike", "fix").await);
        lab.annotate_namespace(&alike, "unwedge.io/auto-approve", "*").await;
        let (_kubelet, unwedge) = (kubelet::start(&lab).await, lab.install(config).await);
        Self { api: lab.api.clone(), lab, namespace, alike, unwedge, rule, _kubelet }
    }

    /// Shows that the controllers alone leave it so, then starts the daemon.
    pub async fn run_once_stuck(&self, is_stuck: impl AsyncFnMut() -> bool) -> Process {
        stays(seconds(2), "it is stuck without us", is_stuck).await;
        self.unwedge.run().await
    }

    pub async fn reaches(&self, subject: &Value, phase: &str) -> Value {
        self.unwedge.reaches(self.rule, subject, phase).await
    }

    /// Waits for the question, checks that nothing was changed before it, and says yes. Gives the plan.
    pub async fn approve(&self, subject: &Value) -> Value {
        let asked = self.reaches(subject, "AwaitingApproval").await;
        assert_eq!(self.changes(), [""; 0]);
        self.unwedge.cli(&["approve", asked.name()]).await.exits(0);
        asked["status"]["plan"].clone()
    }

    /// Waits for an Incident that has no plan, and gives the name of each object that is waited for.
    pub async fn reports(&self, subject: &Value) -> Vec<String> {
        let is_explained = |it: &Value| it["status"]["waits"].is_array();
        let incident = self.unwedge.incident_where(self.rule, subject, "explained", is_explained).await;
        assert!(incident["status"]["plan"].is_null(), "{incident:#}");
        let awaited = incident["status"]["waits"].items().iter().filter_map(|wait| wait["for"].as_object());
        awaited.flat_map(|node| node.values()).filter_map(|it| it["name"].as_str()).map(str::to_owned).collect()
    }

    /// What the daemon changed outside its own namespace, as "verb resource name", without Events.
    pub fn changes(&self) -> Vec<String> {
        let mut writes = self.unwedge.audit().writes();
        writes.retain(|it| it.landed() && it.resource != "events" && it.namespace != self.unwedge.namespace);
        writes.iter().map(|it| format!("{} {} {}", it.verb, it.resource, it.name)).collect()
    }

    /// By the audit log: it made exactly these changes, and neither wrote nor reported among the look-alikes.
    pub async fn ends_with(&self, mut daemon: Process, changes: &[&str]) {
        daemon.terminate().await.exits(0);
        assert_eq!(self.changes(), changes);
        let writes = self.unwedge.audit().writes_in(&self.alike);
        assert!(writes.is_empty(), "{writes:?}");
        let mut incidents = self.unwedge.incidents().await;
        incidents.retain(|it| it["spec"]["object"]["namespace"] == self.alike);
        assert!(incidents.is_empty(), "{:#}", json!(incidents));
    }

    /// Waits for a pod whose name starts with the workload's, and that passes `test`.
    pub async fn pod_of(&self, workload: &Value, test: impl Fn(&Value) -> bool) -> Value {
        eventually(&format!("{} has such a pod", workload.name()), async || {
            let pods = self.api.list("v1", "Pod", workload.namespace()).await;
            pods.into_iter().find(|pod| pod.name().starts_with(workload.name()) && test(pod))
        })
        .await
    }

    /// Whether this very object is still there, and not on its way out.
    pub async fn remains(&self, object: &Value) -> bool {
        let now = self.api.get(object).await;
        now["metadata"]["uid"] == object["metadata"]["uid"] && now["metadata"]["deletionTimestamp"].is_null()
    }
}

/// For a pod or a template: what the stand-in kubelet makes of it.
pub fn in_state(state: &str) -> Value {
    json!({"metadata": {"annotations": {POD_STATE: state}}})
}

/// A pod template whose image is called as it behaves.
pub fn template(state: &str) -> Value {
    in_state(state).with(json!({"spec": {"containers": [{"name": "main", "image": format!("lab.test/{state}")}]}}))
}

/// A patch for a workload's pod template.
pub fn to_template(patch: Value) -> Value {
    json!({"spec": {"template": patch}})
}

/// Whether the stand-in kubelet has reported on a pod in that state.
pub fn is_in(state: &str) -> impl Fn(&Value) -> bool {
    move |pod| pod["metadata"]["annotations"][POD_STATE] == state && pod["status"]["containerStatuses"].is_array()
}

pub fn is_unschedulable(pod: &Value) -> bool {
    pod.condition("PodScheduled")["reason"] == "Unschedulable"
}

pub fn is_rolled_out(workload: &Value) -> bool {
    let status = &workload["status"];
    status["observedGeneration"] == workload["metadata"]["generation"]
        && ["replicas", "updatedReplicas", "readyReplicas"]
            .iter()
            .all(|count| status[count] == workload["spec"]["replicas"])
}
