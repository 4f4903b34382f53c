//! A stand-in for the Percona XtraDB Cluster operator 1.15, whose replicas Service inherits the
//! primary's source ranges. Only the real API server decides whether that Service is valid.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::StandIn;
use crate::{Api, ApiError, Json, Lab, crds, object};

pub const RANGES: [&str; 1] = ["192.0.2.0/24"];

const VERSION: &str = "pxc.percona.com/v1";
const KIND: &str = "PerconaXtraDBCluster";

/// Where the Services' settings live in the spec.
#[derive(Clone, Copy, Debug)]
pub enum Layout {
    /// `crVersion` 1.14 and later: `exposePrimary` and `exposeReplicas`.
    Expose,
    /// Earlier: `loadBalancerSourceRanges` and the `replicas...` fields.
    Flat,
}

/// A cluster whose primary is a LoadBalancer limited to [`RANGES`], with a nightly backup.
pub fn cluster(namespace: &str, name: &str, layout: Layout) -> Value {
    let (version, haproxy) = match layout {
        Layout::Expose => (
            "1.15.0",
            json!({"exposePrimary": {"enabled": true, "type": "LoadBalancer", "loadBalancerSourceRanges": RANGES}}),
        ),
        Layout::Flat => ("1.13.0", json!({"serviceType": "LoadBalancer", "loadBalancerSourceRanges": RANGES})),
    };
    object(VERSION, KIND, namespace, name).with(json!({"spec": {
        "crVersion": version,
        "haproxy": haproxy.with(json!({"enabled": true, "size": 2})),
        "backup": {"schedule": [{"name": "nightly", "schedule": "0 2 * * *", "storageName": "bucket"}]},
    }}))
}

pub fn primary_service(cluster: &Value) -> Value {
    object("v1", "Service", cluster.namespace(), &format!("{}-haproxy", cluster.name()))
}

pub fn replicas_service(cluster: &Value) -> Value {
    object("v1", "Service", cluster.namespace(), &format!("{}-haproxy-replicas", cluster.name()))
}

/// How a reconcile ended: with the names of the backups that it scheduled, or with the error that
/// stopped it. Like the real operator, the stand-in keeps both to itself.
pub type Reconciled = Result<Vec<String>, String>;

pub struct PerconaOperator {
    outcomes: Arc<Mutex<HashMap<String, Reconciled>>>,
    _running: StandIn,
}

impl PerconaOperator {
    /// Installs the CRD, and looks after the clusters of one namespace.
    pub async fn start(lab: &Lab, namespace: &str) -> Self {
        let real = crds::real("perconaxtradbclusters.pxc.percona.com");
        lab.ensure_crd(real.unwrap_or_else(|| crds::small(VERSION, KIND, "perconaxtradbclusters"))).await;
        let outcomes = Arc::<Mutex<HashMap<_, _>>>::default();
        let record = outcomes.clone();
        let running = StandIn::on_change(&lab.api, &[(VERSION, KIND)], namespace, move |api, changed| {
            let record = record.clone();
            async move {
                let Some(cluster) = api.try_get(&changed).await? else {
                    return Ok(());
                };
                api.try_patch_status(&cluster, json!({"state": "ready"})).await?;
                let outcome = match reconcile(&api, &cluster).await {
                    Err(error) if error.code != 422 => return Err(error),
                    outcome => outcome.map_err(|error| error.message),
                };
                record.lock().unwrap().insert(cluster.name().to_owned(), outcome);
                Ok(())
            }
        })
        .await;
        Self { outcomes, _running: running }
    }

    /// `None` before the first reconcile.
    pub fn last_reconcile(&self, cluster: &Value) -> Option<Reconciled> {
        self.outcomes.lock().unwrap().get(cluster.name()).cloned()
    }
}

async fn reconcile(api: &Api, cluster: &Value) -> Result<Vec<String>, ApiError> {
    let haproxy = &cluster["spec"]["haproxy"];
    let minor = cluster["spec"]["crVersion"].text().split('.').nth(1);
    let flat = minor.and_then(|it| it.parse::<u32>().ok()).is_some_and(|minor| minor < 14);
    let (primary, replicas) = if flat {
        (
            json!({"type": haproxy["serviceType"], "loadBalancerSourceRanges": haproxy["loadBalancerSourceRanges"]}),
            json!({
                "enabled": haproxy["replicasServiceEnabled"] != false,
                "loadBalancerSourceRanges": haproxy["replicasLoadBalancerSourceRanges"],
            }),
        )
    } else {
        let replicas = haproxy.get("exposeReplicas").cloned();
        (haproxy["exposePrimary"].clone(), replicas.unwrap_or(json!({"enabled": true})))
    };

    let service = |named: Value, kind: &Value, ranges: &Value| {
        named.with(json!({
            "metadata": {"ownerReferences": cluster.as_owner()},
            "spec": {"type": kind, "loadBalancerSourceRanges": ranges, "ports": [{"name": "mysql", "port": 3306}]},
        }))
    };
    let primary_ranges = &primary["loadBalancerSourceRanges"];
    api.try_apply(&service(primary_service(cluster), &primary["type"], primary_ranges)).await?;
    if replicas["enabled"] == true {
        let kind = or(&replicas["type"], &haproxy["replicasServiceType"]);
        // The bug: inherited whatever the type.
        let ranges = or(&replicas["loadBalancerSourceRanges"], primary_ranges);
        api.try_apply(&service(replicas_service(cluster), kind, ranges)).await?;
    } else {
        api.try_delete(&replicas_service(cluster), json!({})).await?;
    }

    let schedule = cluster["spec"]["backup"]["schedule"].items();
    Ok(schedule.iter().map(|it| it["name"].text().to_owned()).collect())
}

fn or<'a>(first: &'a Value, second: &'a Value) -> &'a Value {
    if first.is_null() { second } else { first }
}
