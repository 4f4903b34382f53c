//! One test's share of a control plane: its own client, namespaces and files.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::{Account, Api, Json, Outcome, Plane, Process, janitor, object};

#[derive(Clone)]
pub struct Lab {
    pub plane: Arc<Plane>,
    /// The administrator's client.
    pub api: Api,
    /// Starts the name of each of this test's namespaces, such as `t7-`. Use it for cluster-scoped names too.
    pub prefix: String,
    pub binary: PathBuf,
    folder: PathBuf,
}

impl Lab {
    /// A share of the plane that all tests use. `binary` is the path of unwedge.
    pub async fn shared(binary: impl Into<PathBuf>) -> Self {
        Self::on(Plane::shared().await, binary).await
    }

    pub async fn on(plane: Arc<Plane>, binary: impl Into<PathBuf>) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(1);
        let prefix = format!("t{}-", COUNT.fetch_add(1, Ordering::Relaxed));
        Self { api: plane.api().await, plane, folder: janitor::folder(&prefix), prefix, binary: binary.into() }
    }

    /// Creates a namespace that is ready for pods, and gives its whole name. An empty `mode` sets no annotation.
    pub async fn namespace(&self, suffix: &str, mode: &str) -> String {
        let name = format!("{}{suffix}", self.prefix);
        let annotations = if mode.is_empty() { json!({}) } else { json!({"unwedge.io/mode": mode}) };
        let namespace = object("v1", "Namespace", "", &name).with(json!({"metadata": {"annotations": annotations}}));
        self.api.apply(namespace).await;
        self.api.apply(object("v1", "ServiceAccount", &name, "default")).await;
        name
    }

    /// Sets an annotation of a namespace, or removes it when `value` is null.
    pub async fn annotate_namespace(&self, namespace: &str, key: &str, value: impl Into<Value>) {
        self.api.annotate(&object("v1", "Namespace", "", namespace), key, value).await;
    }

    pub async fn set_mode(&self, namespace: &str, mode: &str) {
        self.annotate_namespace(namespace, "unwedge.io/mode", mode).await;
    }

    /// The 34 of Kubernetes 1.34.3.
    pub async fn minor_version(&self) -> u32 {
        let version = self.api.read("/version").await.expect("the API server does not answer");
        let minor = version["gitVersion"].text().split('.').nth(1);
        minor.and_then(|it| it.parse().ok()).expect("the server has no version")
    }

    pub async fn account(&self, namespace: &str, name: &str) -> Account {
        Account::create(&self.plane, &self.api, namespace, name).await
    }

    /// The pods of a namespace that wear unwedge's label.
    pub async fn helper_pods(&self, namespace: &str) -> Vec<Value> {
        let mut pods = self.api.list("v1", "Pod", namespace).await;
        pods.retain(|pod| pod["metadata"]["labels"]["app.kubernetes.io/managed-by"] == "unwedge");
        pods
    }

    /// Writes a file that goes with the lab.
    pub fn file(&self, name: &str, content: &str) -> PathBuf {
        let path = self.folder.join(name);
        std::fs::write(&path, content).expect("cannot write in the lab's folder");
        path
    }

    /// The unwedge binary, with no kubeconfig and no config.
    pub fn command(&self) -> std::process::Command {
        janitor::command(&self.binary)
    }

    pub async fn kubectl(&self, args: &[&str]) -> Outcome {
        Process::spawn(self.plane.kubectl().args(args)).finish().await
    }
}
