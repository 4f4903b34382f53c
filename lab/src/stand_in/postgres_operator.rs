//! Plays CloudNativePG 1.26, which creates no pod for an instance while its claims are resizing.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::StandIn;
use crate::stage::workload;
use crate::{Api, ApiError, Json};

pub const API_VERSION: &str = "postgresql.cnpg.io/v1";

pub async fn start(api: &Api, cluster: &Value) -> StandIn {
    let kinds = [(API_VERSION, "Cluster"), ("v1", "PersistentVolumeClaim"), ("v1", "Pod")];
    let served = cluster.clone();
    StandIn::on_change(api, &kinds, cluster.namespace(), move |api, _| reconcile(api, served.clone())).await
}

async fn reconcile(api: Api, cluster: Value) -> Result<(), ApiError> {
    let Some(cluster) = api.try_get(&cluster).await? else {
        return Ok(());
    };
    let mut claims = api.try_list("v1", "PersistentVolumeClaim", cluster.namespace()).await?;
    claims.retain(|claim| claim["metadata"]["ownerReferences"][0]["uid"] == cluster["metadata"]["uid"]);

    let resizing: Vec<&str> = claims.iter().filter(|it| is_resizing(it)).map(Json::name).collect();
    if cluster["status"]["resizingPVC"].items() != resizing {
        api.try_patch_status(&cluster, json!({"resizingPVC": resizing})).await?;
    }
    if is_podless_on_purpose(&cluster) {
        return Ok(());
    }

    let mut instances = BTreeMap::<&str, Vec<&Value>>::new();
    for claim in &claims {
        instances.entry(claim["metadata"]["labels"]["cnpg.io/instanceName"].text()).or_default().push(claim);
    }
    for (instance, claims) in instances {
        // The bug: only a pod can end the resize.
        if claims.iter().all(|it| is_resizing(it)) {
            continue;
        }
        let pod = instance_pod(&cluster, instance, &claims);
        if api.try_get(&pod).await?.is_none() {
            api.try_create(&pod).await?;
        }
    }
    Ok(())
}

fn is_resizing(claim: &Value) -> bool {
    !claim.condition("Resizing").is_null()
}

fn is_podless_on_purpose(cluster: &Value) -> bool {
    let annotations = &cluster["metadata"]["annotations"];
    annotations["cnpg.io/hibernation"] == "on"
        || annotations["cnpg.io/reconciliationLoop"] == "disabled"
        || !matches!(annotations["cnpg.io/fencedInstances"].text(), "" | "[]")
}

fn instance_pod(cluster: &Value, instance: &str, claims: &[&Value]) -> Value {
    let placement = &cluster["spec"]["affinity"];
    workload::pod(cluster.namespace(), instance, claims).with(json!({
        "metadata": {
            "ownerReferences": cluster.as_owner(),
            "labels": {"cnpg.io/cluster": cluster.name(), "cnpg.io/instanceName": instance},
        },
        "spec": {
            "securityContext": {"runAsUser": 26, "fsGroup": 26},
            "nodeSelector": placement["nodeSelector"], "tolerations": placement["tolerations"],
        },
    }))
}
