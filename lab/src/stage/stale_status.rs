//! A HarborCluster that goes on saying "psql is Creating" while its database runs.

use serde_json::{Value, json};

use super::workload;
pub use crate::stand_in::harbor_status::Refresh;
use crate::stand_in::{StandIn, harbor_status};
use crate::{Api, Json, Lab, object};

/// A HarborCluster that the real CRD accepts, not yet created.
pub fn harbor_cluster(namespace: &str, name: &str) -> Value {
    object(harbor_status::API_VERSION, "HarborCluster", namespace, name).with(json!({"spec": {
        "version": "2.3.0", "externalURL": "https://harbor.lab.test", "harborAdminPasswordRef": "admin",
        "expose": {"core": {}},
        "cache": {"kind": "Redis", "spec": {}},
        "database": {"kind": "Zlando/PostgreSQL", "spec": {}},
        "storage": {"kind": "FileSystem", "spec": {}},
    }}))
}

/// The operator's Deployment, not yet created.
pub fn operator_deployment(namespace: &str) -> Value {
    workload::deployment(namespace, "harbor-operator", json!({"control-plane": "harbor-operator"}))
}

/// A HarborCluster with its database and a stand-in for its operator. Needs a kubelet.
pub struct StaleStatus {
    pub harbor: Value,
    pub database: Value,
    /// The operator's Deployment.
    pub operator: Value,
    _operator: Vec<StandIn>,
}

impl StaleStatus {
    pub async fn stage(lab: &Lab, namespace: &str, operator_namespace: &str, refresh: Refresh) -> Self {
        let staged = Self::still_creating(lab, namespace, operator_namespace, refresh).await;
        staged.set_database(&lab.api, "Running").await;
        staged
    }

    /// The look-alike: the database really is being created.
    pub async fn still_creating(lab: &Lab, namespace: &str, operator_namespace: &str, refresh: Refresh) -> Self {
        Self::install_crds(lab).await;
        let api = &lab.api;
        let operator = workload::roll_out(api, operator_deployment(operator_namespace)).await;
        let harbor = api.apply(harbor_cluster(namespace, "registry")).await;
        let spec = json!({"spec": {
            "teamId": "postgresql", "numberOfInstances": 1, "postgresql": {"version": "12"}, "volume": {"size": "1Gi"},
        }});
        let database = api.apply(harbor_status::database_of(&harbor).with(spec)).await;
        api.patch_status(&database, json!({"PostgresClusterStatus": "Creating"})).await;
        let loops = harbor_status::start(api, &harbor, operator_namespace, refresh).await;
        Self { harbor, database, operator, _operator: loops }
    }

    pub async fn install_crds(lab: &Lab) {
        lab.ensure_operator_crd(harbor_status::API_VERSION, "HarborCluster", "harborclusters").await;
        lab.ensure_operator_crd(harbor_status::DATABASE_API_VERSION, "postgresql", "postgresqls").await;
    }

    pub async fn set_database(&self, api: &Api, state: &str) {
        api.patch_status(&self.database, json!({"PostgresClusterStatus": state})).await;
    }

    pub async fn is_stuck(&self, api: &Api) -> bool {
        api.get(&self.harbor).await.condition("DatabaseReady")["message"] == "psql is Creating"
    }

    /// Waits until the HarborCluster knows that its database is ready.
    pub async fn ends(&self, api: &Api) {
        api.wait_for(&self.harbor, "sees its database", |it| it.condition("DatabaseReady")["status"] == "True").await;
    }
}
