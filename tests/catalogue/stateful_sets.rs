//! `statefulset-broken-revision`.

use lab::stage::workload;
use lab::{Json, Value, json};

use crate::scene::{Scene, is_in, is_rolled_out, is_unschedulable, template, to_template};

const RULE: &str = "statefulset-broken-revision";

fn set(namespace: &str, name: &str, state: &str) -> Value {
    workload::deployment(namespace, name, json!({"app": name}))
        .with(json!({"kind": "StatefulSet", "spec": {"serviceName": name, "replicas": 2}}))
        .with(to_template(template(state)))
}

/// A set that worked, and whose rollout has stopped at a pod in `state`.
async fn broken(scene: &Scene, namespace: &str, name: &str, state: &str) -> (Value, Value) {
    let set = workload::roll_out(&scene.api, set(namespace, name, "first")).await;
    scene.api.patch(&set, to_template(template(state))).await;
    let pod = scene.pod_of(&set, is_in(state)).await;
    (set, pod)
}

async fn correct(scene: &Scene, set: &Value, mut spec: Value) {
    spec["template"] = template("corrected");
    scene.api.patch(set, json!({"spec": spec})).await;
}

#[tokio::test]
async fn pod_without_an_image_is_evicted_unasked_and_look_alikes_stay() {
    let scene = Scene::of(RULE).await;
    let look_alike = async |name, state, spec: Option<Value>| {
        let (set, _) = broken(&scene, &scene.alike, name, state).await;
        if let Some(spec) = spec {
            correct(&scene, &set, spec).await;
        }
    };
    let ((set, pod), ..) = tokio::join!(
        broken(&scene, &scene.namespace, "db", "pending"),
        look_alike("uncorrected", "pending", None),
        look_alike("slow", "unready", Some(json!({}))),
        look_alike(
            "on-delete",
            "pending",
            Some(json!({"updateStrategy": {"type": "OnDelete", "rollingUpdate": null}}))
        ),
        look_alike("partitioned", "pending", Some(json!({"updateStrategy": {"rollingUpdate": {"partition": 2}}}))),
    );
    correct(&scene, &set, json!({})).await;
    let daemon = scene.run_once_stuck(async || scene.remains(&pod).await).await;

    scene.reaches(&set, "Healed").await;
    scene.api.wait_for(&set, "is rolled out", is_rolled_out).await;
    scene.ends_with(daemon, &["create pods/eviction db-1"]).await;
}

#[tokio::test]
async fn pod_that_has_run_is_evicted_only_with_approval() {
    let scene = Scene::of(RULE).await;
    let (set, pod) = broken(&scene, &scene.namespace, "db", "crashing").await;
    scene.api.patch(&set, to_template(template("first"))).await;
    let daemon = scene.run_once_stuck(async || scene.remains(&pod).await).await;

    scene.approve(&set).await;
    scene.reaches(&set, "Healed").await;
    scene.ends_with(daemon, &["create pods/eviction db-1"]).await;
}

#[tokio::test]
async fn set_whose_first_revision_could_not_be_scheduled_heals() {
    let scene = Scene::of(RULE).await;
    let placed = |selector: Value| to_template(json!({"spec": {"nodeSelector": selector}}));
    let set = scene.api.apply(set(&scene.namespace, "db", "first").with(placed(json!({"pool": "typo"})))).await;
    let pod = scene.pod_of(&set, is_unschedulable).await;
    scene.api.patch(&set, placed(Value::Null)).await;
    let daemon = scene.run_once_stuck(async || scene.remains(&pod).await).await;

    scene.reaches(&set, "Healed").await;
    scene.ends_with(daemon, &["create pods/eviction db-0"]).await;
}
