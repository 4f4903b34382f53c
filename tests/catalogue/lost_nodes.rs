//! `volume-on-lost-node`.

use lab::stage::{resize, workload};
use lab::{Json, Value, json, object};

use crate::scene::{Scene, in_state, is_in, is_unschedulable, to_template};

const RULE: &str = "volume-on-lost-node";

/// A running StatefulSet on this test's nodes, with a claim whose volume has `volume_spec`.
async fn database(scene: &Scene, namespace: &str, volume_spec: Value) -> Value {
    let claim = resize::bind(&scene.api, resize::claim(namespace, "data")).await;
    let volume = object("v1", "PersistentVolume", "", claim["spec"]["volumeName"].text());
    scene.api.patch(&volume, json!({"spec": volume_spec})).await;
    let template = json!({"spec": workload::pod("", "", &[&claim])["spec"]}).with(scene.on_own_nodes());
    let set = workload::deployment(namespace, "db", json!({"app": "db"})).with(to_template(template));
    workload::roll_out(&scene.api, set.with(json!({"kind": "StatefulSet", "spec": {"serviceName": "db"}}))).await
}

/// The pod collector would do this a minute after the node has gone.
async fn remove_pod(scene: &Scene, set: &Value) {
    scene.api.delete(&object("v1", "Pod", set.namespace(), "db-0")).await;
}

fn pinned_to(node: &Value) -> Value {
    let hostname = json!({"key": "kubernetes.io/hostname", "operator": "In", "values": [node.name()]});
    json!({"nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [hostname]}]}}})
}

#[tokio::test]
async fn volume_pinned_to_a_deleted_node_is_reported_and_one_on_a_cordoned_node_is_not() {
    let scene = Scene::of(RULE).await;
    let (lost, cordoned) = tokio::join!(scene.add_node("lost"), scene.add_node("cordoned"));
    let (set, resting) = tokio::join!(
        database(&scene, &scene.namespace, pinned_to(&lost)),
        database(&scene, &scene.alike, pinned_to(&cordoned)),
    );
    scene.api.delete(&lost).await;
    scene.cordon(&cordoned).await;
    for set in [&set, &resting] {
        remove_pod(&scene, set).await;
    }
    scene.pod_of(&resting, is_unschedulable).await;
    let pod = scene.pod_of(&set, |pod| pod.condition("PodScheduled")["status"] == "False").await;
    let daemon = scene.run_once_stuck(async || scene.api.get(&pod).await["spec"]["nodeName"].is_null()).await;

    assert_eq!(scene.reports(&set).await, ["db-0", "data", &format!("{}-data", scene.namespace), lost.name()]);
    scene.ends_with(daemon, &[]).await;
}

#[tokio::test]
async fn volume_attached_to_a_deleted_node_is_reported_and_never_detached() {
    let scene = Scene::of(RULE).await;
    let (_attacher, lost) = (scene.attacher().await, scene.add_node("lost").await);
    let set = database(&scene, &scene.namespace, json!({})).await;
    scene.has_a_volume(&lost).await;
    let spare = scene.add_node("spare").await;
    scene.api.delete(&lost).await;
    // The new template replaces the pod, and its successor waits for the volume as under a real kubelet.
    scene.api.patch(&set, to_template(in_state("creating"))).await;
    scene.pod_of(&set, is_in("creating")).await;
    let daemon =
        scene.run_once_stuck(async || scene.api.get(&spare).await["status"]["volumesAttached"].is_null()).await;

    assert_eq!(scene.reports(&set).await.last().unwrap(), lost.name());
    scene.ends_with(daemon, &[]).await;
}
