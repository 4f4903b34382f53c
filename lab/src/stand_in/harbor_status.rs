//! Plays harbor-operator 1.1.1, which reads its database's state once and does not look again by itself.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::StandIn;
use crate::{Api, ApiError, Json, object};

pub const API_VERSION: &str = "goharbor.io/v1beta1";
pub const DATABASE_API_VERSION: &str = "acid.zalan.do/v1";

/// What makes the operator look again.
#[derive(Clone, Copy, PartialEq)]
pub enum Refresh {
    /// Any change of the HarborCluster, or a restart, as with the real one.
    OnEvent,
    OnRestart,
    /// Nothing does, as when the database's credentials are missing.
    Never,
}

/// Names the database that belongs to a HarborCluster.
pub fn database_of(harbor: &Value) -> Value {
    let name = format!("postgresql-{}-{}", harbor.namespace(), harbor.name());
    object(DATABASE_API_VERSION, "postgresql", harbor.namespace(), &name)
}

/// Reconciles `harbor` once, and from then on as `refresh` says. A restart is a new, ready pod in `operator_namespace`.
pub async fn start(api: &Api, harbor: &Value, operator_namespace: &str, refresh: Refresh) -> Vec<StandIn> {
    reconcile(api, harbor).await.expect("cannot write the HarborCluster's status");
    let mut loops = Vec::new();
    if refresh != Refresh::Never {
        let started =
            |pod: &Value| (pod.condition("Ready")["status"] == "True").then(|| pod["metadata"]["uid"].clone());
        loops.push(reconcile_on_news(api, harbor, ("v1", "Pod"), operator_namespace, started).await);
    }
    if refresh == Refresh::OnEvent {
        let edited =
            |it: &Value| Some(json!(["uid", "generation", "annotations", "labels"].map(|key| &it["metadata"][key])));
        loops.push(reconcile_on_news(api, harbor, (API_VERSION, "HarborCluster"), harbor.namespace(), edited).await);
    }
    loops
}

/// Reconciles when `news` says something about an object that it has not said before.
async fn reconcile_on_news(
    api: &Api,
    harbor: &Value,
    kind: (&str, &str),
    namespace: &str,
    news: fn(&Value) -> Option<Value>,
) -> StandIn {
    let known: HashSet<Value> = api.list(kind.0, kind.1, namespace).await.iter().filter_map(news).collect();
    let (known, harbor) = (Arc::new(Mutex::new(known)), harbor.clone());
    StandIn::on_change(api, &[kind], namespace, move |api, changed| {
        let (known, harbor) = (known.clone(), harbor.clone());
        async move {
            if let Some(news) = news(&changed).filter(|it| !known.lock().unwrap().contains(it)) {
                reconcile(&api, &harbor).await?;
                known.lock().unwrap().insert(news);
            }
            Ok(())
        }
    })
    .await
}

async fn reconcile(api: &Api, harbor: &Value) -> Result<(), ApiError> {
    let Some(harbor) = api.try_get(harbor).await? else {
        return Ok(());
    };
    let database = api.try_get(&database_of(&harbor)).await?.unwrap_or_default();
    let (overall, ready, reason, message) = match database["status"]["PostgresClusterStatus"].text() {
        "Running" => {
            ("healthy", "True", "Database is ready", "Harbor component database secrets are already created".into())
        }
        state => ("provisioning", "False", "Database is not ready", format!("psql is {state}")),
    };
    if harbor.condition("DatabaseReady")["message"] == message {
        return Ok(());
    }
    let condition = json!({
        "type": "DatabaseReady", "status": ready, "reason": reason, "message": message,
        "lastTransitionTime": super::now(),
    });
    api.try_patch_status(&harbor, json!({"status": overall, "revision": 1, "conditions": [condition]})).await.map(drop)
}
