//! Drains that a disruption budget refuses for ever.

use lab::stage::workload;
use lab::{Json, Value, json, object, quick_rules};

use crate::scene::{Scene, in_state, is_in, to_template};

const BROKEN: &str = "pdb-guards-broken-pods";
const SINGLETON: &str = "drain-blocked-by-singleton";

/// One pod from `template`, and a budget that wants it up. Gives both once the real controller has counted.
pub async fn guarded(scene: &Scene, namespace: &str, name: &str, state: &str, template: Value) -> (Value, Value) {
    let deployment = workload::deployment(namespace, name, json!({"app": name}));
    let deployment = scene.api.apply(deployment.with(to_template(in_state(state).with(template)))).await;
    let pod = scene.pod_of(&deployment, is_in(state)).await;
    let spec = json!({"spec": {"minAvailable": 1, "selector": {"matchLabels": {"app": name}}}});
    let budget = scene.api.apply(object("policy/v1", "PodDisruptionBudget", namespace, name).with(spec)).await;
    let healthy = u8::from(workload::is_ready(&pod));
    let has_counted = |it: &Value| it["status"]["expectedPods"] == 1 && it["status"]["currentHealthy"] == healthy;
    (scene.api.wait_for(&budget, "counts its pod", has_counted).await, pod)
}

async fn eviction_is_refused(scene: &Scene, pod: &Value) -> bool {
    let eviction = object("policy/v1", "Eviction", pod.namespace(), pod.name());
    let answer = scene.api.request_to("POST", pod, "/eviction?dryRun=All", "application/json", &eviction).await;
    answer.is_err_and(|error| error.code == 429)
}

#[tokio::test]
async fn budget_of_crashing_pods_is_reported_only_during_a_drain() {
    let scene = Scene::with_config(BROKEN, quick_rules(&[BROKEN, SINGLETON])).await;
    let node = scene.add_node("drained").await;
    let ((budget, pod), _no_drain, _starting) = tokio::join!(
        guarded(&scene, &scene.namespace, "web", "crashing", scene.on_own_nodes()),
        guarded(&scene, &scene.alike, "no-drain", "crashing", json!({})),
        guarded(&scene, &scene.alike, "starting", "unready", scene.on_own_nodes()),
    );
    scene.cordon(&node).await;
    let daemon = scene.run_once_stuck(async || eviction_is_refused(&scene, &pod).await).await;

    assert_eq!(scene.reports(&budget).await, ["web", pod.name()]);
    assert_eq!(scene.unwedge.incidents().await.len(), 1);

    if scene.lab.minor_version().await >= 27 {
        scene.api.patch(&budget, json!({"spec": {"unhealthyPodEvictionPolicy": "AlwaysAllow"}})).await;
        assert!(!eviction_is_refused(&scene, &pod).await, "the advice does not work");
        scene.reaches(&budget, "Cleared").await;
    }
    scene.ends_with(daemon, &[]).await;
}

#[tokio::test]
async fn budget_of_a_single_pod_is_reported_only_during_a_drain() {
    let scene = Scene::with_config(SINGLETON, quick_rules(&[BROKEN, SINGLETON])).await;
    let node = scene.add_node("drained").await;
    let ((budget, pod), _no_drain) = tokio::join!(
        guarded(&scene, &scene.namespace, "db", "running", scene.on_own_nodes()),
        guarded(&scene, &scene.alike, "no-drain", "running", json!({})),
    );
    scene.cordon(&node).await;
    let daemon = scene.run_once_stuck(async || eviction_is_refused(&scene, &pod).await).await;

    assert_eq!(scene.reports(&budget).await, [pod.name(), "db"]);
    assert_eq!(scene.unwedge.incidents().await.len(), 1);

    scene.api.patch(&budget, json!({"spec": {"minAvailable": 0}})).await;
    scene.reaches(&budget, "Cleared").await;
    scene.ends_with(daemon, &[]).await;
}
