//! Plays the kubelet of one Ready node for one test's namespaces: it runs pods, finishes their
//! deletion, and grows a file system exactly when the real one would.

use serde_json::{Value, json};

use super::StandIn;
use crate::{Api, ApiError, Json, Lab, object};

/// All tests share this node. Pods of a test without a kubelet get scheduled, and stay Pending.
pub const NODE: &str = "lab";
/// On a pod: `creating` (it waits for its volumes), `pending` (they are mounted, but it has no image), `unready`,
/// `crashing`, `worked` (only its first container has ended), `succeeded` or `evicted`.
pub const POD_STATE: &str = "lab.test/state";
/// On a claim: its file system does not grow while this annotation is there.
pub const RESIZE_FAILS: &str = "lab.test/resize-fails";
/// On a claim: its file system grows only as a pod starts.
pub const GROWS_AT_START: &str = "lab.test/grows-at-start";

pub async fn start(lab: &Lab) -> StandIn {
    add_node(&lab.api, object("v1", "Node", "", NODE)).await;
    let prefix = lab.prefix.clone();
    StandIn::on_change(&lab.api, &[("v1", "Pod"), ("v1", "PersistentVolumeClaim")], "", move |api, changed| {
        let ours = changed.namespace().starts_with(&prefix);
        async move { if ours { react(&api, &changed).await } else { Ok(()) } }
    })
    .await
}

/// Registers a Ready node. Taint any further one, or other tests' pods land on it.
pub async fn add_node(api: &Api, node: Value) {
    let labels = json!({"kubernetes.io/hostname": node.name(), "kubernetes.io/os": "linux"});
    let node = api.apply(node.with(json!({"metadata": {"labels": labels}}))).await;
    let room = json!({"cpu": "1000", "memory": "1000Gi", "ephemeral-storage": "1000Gi", "pods": "10000"});
    let ready = json!([{"type": "Ready", "status": "True", "reason": "KubeletReady"}]);
    api.patch_status(&node, json!({"capacity": room, "allocatable": room, "conditions": ready})).await;
    api.wait_for(&node, "takes pods", |it| {
        it["spec"]["taints"].items().iter().all(|taint| taint["key"] != "node.kubernetes.io/not-ready")
    })
    .await;
}

async fn react(api: &Api, changed: &Value) -> Result<(), ApiError> {
    let pods = match changed["kind"].text() {
        "Pod" => api.try_get(changed).await?.into_iter().collect(),
        _ if awaits_kubelet(changed) => api.try_list("v1", "Pod", changed.namespace()).await?,
        _ => Vec::new(),
    };
    for pod in pods.iter().filter(|pod| pod["spec"]["nodeName"].is_string()) {
        sync(api, pod).await?;
    }
    Ok(())
}

async fn sync(api: &Api, pod: &Value) -> Result<(), ApiError> {
    if pod["metadata"]["deletionTimestamp"].is_string() {
        let options = json!({"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}});
        return api.try_delete(pod, options).await;
    }
    if matches!(pod["status"]["phase"].text(), "Succeeded" | "Failed") {
        return Ok(());
    }
    for volume in pod["spec"]["volumes"].items() {
        let Some(name) = volume["persistentVolumeClaim"]["claimName"].as_str() else {
            continue;
        };
        let claim = object("v1", "PersistentVolumeClaim", pod.namespace(), name);
        let Some(claim) = api.try_get(&claim).await? else {
            return Ok(());
        };
        let has = |annotation| claim["metadata"]["annotations"][annotation].is_string();
        let failing = has(RESIZE_FAILS) || (has(GROWS_AT_START) && pod["status"]["phase"] == "Running");
        if awaits_kubelet(&claim) && mounts_for_writing(pod, volume, &claim) && !failing {
            let grown = json!({
                "capacity": claim["spec"]["resources"]["requests"],
                "conditions": null, "allocatedResourceStatuses": null,
            });
            api.try_patch_status(&claim, grown).await?;
        }
    }
    report(api, pod).await
}

fn awaits_kubelet(claim: &Value) -> bool {
    claim.condition("FileSystemResizePending")["status"] == "True"
}

/// A container's own `readOnly` does not matter: the kubelet grows the volume before it binds it there.
fn mounts_for_writing(pod: &Value, volume: &Value, claim: &Value) -> bool {
    let list = if claim["spec"]["volumeMode"] == "Block" { "volumeDevices" } else { "volumeMounts" };
    let containers = ["initContainers", "containers"].iter().flat_map(|key| pod["spec"][key].items());
    let mut uses = containers.flat_map(|container| container[list].items());
    volume["persistentVolumeClaim"]["readOnly"] != true && uses.any(|it| it["name"] == volume["name"])
}

async fn report(api: &Api, pod: &Value) -> Result<(), ApiError> {
    let now = super::now();
    let running = json!({"running": {"startedAt": now}});
    let waiting = |reason| json!({"waiting": {"reason": reason}});
    let ended = |code| json!({"terminated": {"exitCode": code, "finishedAt": now}});
    let wanted = pod["metadata"]["annotations"][POD_STATE].text();
    let (phase, ready, state) = match wanted {
        "creating" => ("Pending", "False", waiting("ContainerCreating")),
        "pending" => ("Pending", "False", waiting("ImagePullBackOff")),
        "crashing" => ("Running", "False", waiting("CrashLoopBackOff")),
        "succeeded" => ("Succeeded", "False", ended(0)),
        "evicted" => ("Failed", "False", ended(137)),
        "unready" | "worked" => ("Running", "False", running),
        _ => ("Running", "True", running),
    };
    if pod["status"]["phase"] == phase && pod.condition("Ready")["status"] == ready {
        return Ok(());
    }
    let conditions = [("PodScheduled", "True"), ("Initialized", "True"), ("ContainersReady", ready), ("Ready", ready)]
        .map(|(kind, status)| json!({"type": kind, "status": status, "lastTransitionTime": now}));
    let container_status = |container: &Value| {
        json!({
            "name": container["name"], "image": container["image"], "imageID": "",
            "ready": ready == "True", "restartCount": u8::from(wanted == "crashing"), "state": state,
        })
    };
    let mut containers: Vec<Value> = pod["spec"]["containers"].items().iter().map(container_status).collect();
    if wanted == "worked" {
        containers[0]["state"] = ended(0);
    }
    let reason = (wanted == "evicted").then_some("Evicted");
    // No pod address: nothing listens, and nothing should be led to dial one.
    let status = json!({"phase": phase, "reason": reason, "conditions": conditions, "containerStatuses": containers});
    api.try_patch_status(pod, status).await.map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_writable_mount_of_the_right_sort_grows_a_volume() {
        let volume = json!({"name": "data", "persistentVolumeClaim": {"claimName": "data"}});
        let read_only = volume.clone().with(json!({"persistentVolumeClaim": {"readOnly": true}}));
        let pod = |list: &str| json!({"spec": {"containers": [{list: [{"name": "data", "readOnly": true}]}]}});
        let (files, block) = (json!({}), json!({"spec": {"volumeMode": "Block"}}));

        assert!(mounts_for_writing(&pod("volumeMounts"), &volume, &files));
        assert!(mounts_for_writing(&pod("volumeDevices"), &volume, &block));
        assert!(!mounts_for_writing(&pod("volumeMounts"), &read_only, &files));
        assert!(!mounts_for_writing(&pod("volumeMounts"), &volume, &block));
        assert!(!mounts_for_writing(&pod("env"), &volume, &files));
    }
}
