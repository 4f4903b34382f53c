//! The chart, installed by the real helm in a namespace of its own.

use lab::{Json, Lab, Outcome, Process, Value, json, object, yaml};

use crate::chart::CHART;

pub struct Release {
    /// Enforces Pod Security `restricted`. The stand-in kubelet leaves it to [`crate::pods`].
    pub namespace: String,
    pub lab: Lab,
    /// What helm said as it installed it.
    pub notes: String,
    values: Value,
}

impl Release {
    /// On the shared plane, where no release can own the CRD.
    pub async fn install(lab: &Lab, values: Value) -> Self {
        lab.ensure_crd(yaml(&crate::unwedge(&["crd"]).exits(0).stdout)).await;
        Self::install_alone(lab, values.with(json!({"installCRD": false}))).await
    }

    pub async fn install_alone(lab: &Lab, values: Value) -> Self {
        let namespace = format!("of-{}test", lab.prefix);
        let restricted = json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}});
        lab.api.apply(object("v1", "Namespace", "", &namespace).with(restricted)).await;
        let values = json!({"config": {"namespaces": [format!("{}*", lab.prefix)]}}).with(values);
        let mut release = Self { namespace, lab: lab.clone(), notes: String::new(), values };
        release.notes = release.upgrade(json!({})).await;
        release
    }

    /// With the first values and `changes`. Also installs.
    pub async fn upgrade(&self, changes: Value) -> String {
        let file = self.lab.file("values.json", &self.values.clone().with(changes).to_string());
        self.helm(&["upgrade", "--install", "unwedge", &crate::path(CHART), "-f", file.to_str().unwrap()]).await.stdout
    }

    pub async fn helm(&self, args: &[&str]) -> Outcome {
        Process::spawn(self.lab.tool("helm").args(args).args(["-n", &self.namespace])).finish().await.exits(0)
    }

    pub async fn pods(&self) -> Vec<Value> {
        self.lab.api.list("v1", "Pod", &self.namespace).await
    }

    /// Waits until two replicas of the latest template are ready, and no other pod is left. Gives them.
    pub async fn rolls_out(&self) -> Vec<Value> {
        let is_done = |it: &Value| {
            let status = &it["status"];
            status["observedGeneration"] == it["metadata"]["generation"]
                && ["replicas", "updatedReplicas", "readyReplicas"].iter().all(|count| status[count] == 2)
        };
        self.lab
            .api
            .wait_for(&object("apps/v1", "Deployment", &self.namespace, "unwedge"), "is rolled out", is_done)
            .await;
        lab::eventually("the old pods are gone", async || Some(self.pods().await).filter(|pods| pods.len() == 2)).await
    }

    pub async fn incidents(&self) -> Vec<Value> {
        self.lab.api.list("unwedge.io/v1", "Incident", &self.namespace).await
    }

    /// Waits until an Incident about `subject` is in `phase`, and gives it.
    pub async fn reaches(&self, subject: &Value, phase: &str) -> Value {
        let is_it = |incident: &Value| {
            let object = &incident["spec"]["object"];
            (object["namespace"].text(), object["name"].text()) == (subject.namespace(), subject.name())
                && incident["status"]["phase"] == phase
        };
        lab::eventually(&format!("{} is {phase}", subject.name()), async || {
            self.incidents().await.into_iter().find(is_it)
        })
        .await
    }
}
