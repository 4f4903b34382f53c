//! Claims that look like the resize deadlock and must be left alone. In each test the same
//! daemon heals a real one, which shows that it was at work.

use lab::stage::resize::{self, Deadlock, Variation};
use lab::stage::workload;
use lab::stand_in::kubelet::POD_STATE;
use lab::{Json, Value, json, object, seconds, stays, until};

use crate::resize_deadlock::{RULE, Scene, UNFINISHED, stalled};

impl Scene {
    /// Stages a deadlock of each rule in another namespace, and waits until the running daemon has healed both.
    pub async fn control_heals(&self) {
        let namespace = self.lab.namespace("control", "fix").await;
        self.approve_everything(&namespace).await;
        let deadlock = Deadlock::stage(&self.lab, &namespace).await;
        let claim = resize::unfinished(&self.lab.api, resize::claim(&namespace, "disk")).await;
        self.heals(&deadlock).await;
        self.unwedge.reaches(UNFINISHED, &claim, "Healed").await;
    }

    async fn approve_everything(&self, namespace: &str) {
        self.lab.annotate_namespace(namespace, "unwedge.io/auto-approve", "*").await;
    }

    /// Not even an Event or a dry run.
    pub async fn stays_untouched(&self, namespace: &str) {
        // The server logs a request just after it answers.
        tokio::time::sleep(seconds(1)).await;
        let writes = self.unwedge.audit().writes_in(namespace);
        assert!(writes.is_empty(), "{writes:?}");
    }

    async fn has_no_incident(&self) {
        let mut incidents = self.unwedge.incidents().await;
        incidents.retain(|it| it["spec"]["object"]["namespace"] == self.namespace);
        assert!(incidents.is_empty(), "{:#}", json!(incidents));
    }

    /// With every consent given, the daemon neither writes in the namespace nor reports anything there.
    async fn is_left_alone(&self) {
        self.approve_everything(&self.namespace).await;
        let mut daemon = self.unwedge.run().await;
        self.control_heals().await;
        daemon.terminate().await.exits(0);
        self.stays_untouched(&self.namespace).await;
        self.has_no_incident().await;
    }
}

async fn variation_is_left_alone(variation: Variation) {
    let scene = Scene::new().await;
    let _look_alike = Deadlock::stage_with(&scene.lab, &scene.namespace, variation).await;
    scene.is_left_alone().await;
}

fn annotated(key: &str, value: &str) -> Value {
    json!({"metadata": {"annotations": {key: value}}})
}

/// A claim that fails to grow although a pod, changed by `patch`, wants it.
async fn claim_with_a_pod_is_left_alone(patch: Value, phase: &str) {
    let scene = Scene::new().await;
    let look_alike = Deadlock::stage_with(&scene.lab, &scene.namespace, stalled()).await;
    let pod = scene.lab.api.apply(workload::pod(&scene.namespace, "user", &[&look_alike.claim]).with(patch)).await;
    scene.lab.api.wait_for(&pod, phase, |it| it["status"]["phase"] == phase).await;
    scene.is_left_alone().await;
    assert_eq!(scene.lab.api.get(&pod).await["metadata"]["uid"], pod["metadata"]["uid"]);
}

#[tokio::test]
async fn claim_of_a_running_pod_is_left_alone() {
    claim_with_a_pod_is_left_alone(json!({}), "Running").await;
}

#[tokio::test]
async fn claim_of_an_unscheduled_pod_is_left_alone() {
    claim_with_a_pod_is_left_alone(json!({"spec": {"nodeSelector": {"zone": "lost"}}}), "Pending").await;
}

#[tokio::test]
async fn claim_of_a_pod_that_cannot_start_is_left_alone() {
    claim_with_a_pod_is_left_alone(annotated(POD_STATE, "pending"), "Pending").await;
}

#[tokio::test]
async fn tenants_pod_that_wears_our_label_is_not_taken_for_a_helper() {
    let ours = json!({"metadata": {"labels": {"app.kubernetes.io/managed-by": "unwedge"}}});
    claim_with_a_pod_is_left_alone(ours, "Running").await;
}

#[tokio::test]
async fn claim_that_is_only_resizing_is_left_alone() {
    variation_is_left_alone(Variation { conditions: &["Resizing"], ..Variation::default() }).await;
}

#[tokio::test]
async fn hibernated_cluster_is_left_alone() {
    variation_is_left_alone(Variation { cluster: annotated("cnpg.io/hibernation", "on"), ..Variation::default() })
        .await;
}

#[tokio::test]
async fn fenced_cluster_is_left_alone() {
    let cluster = annotated("cnpg.io/fencedInstances", r#"["pg-1"]"#);
    variation_is_left_alone(Variation { cluster, ..Variation::default() }).await;
}

#[tokio::test]
async fn detached_claim_is_left_alone() {
    variation_is_left_alone(Variation { claim: annotated("cnpg.io/pvcStatus", "detached"), ..Variation::default() })
        .await;
}

#[tokio::test]
async fn claim_of_a_scaled_down_stateful_set_is_left_alone() {
    let scene = Scene::new().await;
    let (api, namespace) = (&scene.lab.api, &scene.namespace);
    let labels = json!({"app": "web"});
    let claim = |name| resize::claim(namespace, name).with(json!({"metadata": {"labels": labels}}));
    resize::bind(api, claim("data-web-0")).await;
    let second = resize::bind(api, claim("data-web-1")).await;
    let spec = workload::deployment(namespace, "web", labels.clone())["spec"].clone().with(json!({
        "replicas": 2, "serviceName": "web",
        "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim("data")["spec"]}],
    }));
    let set =
        workload::roll_out(api, object("apps/v1", "StatefulSet", namespace, "web").with(json!({"spec": spec}))).await;
    api.patch(&set, json!({"spec": {"replicas": 1}})).await;
    api.wait_for(&object("v1", "Pod", namespace, "web-1"), "is gone", Value::is_null).await;
    resize::grow(api, &second, resize::AWAITING_KUBELET).await;

    scene.is_left_alone().await;
}

#[tokio::test]
async fn claim_of_a_deployment_at_zero_is_left_alone() {
    let scene = Scene::new().await;
    let claim = resize::unfinished(&scene.lab.api, resize::claim(&scene.namespace, "data")).await;
    let pod = workload::pod(&scene.namespace, "web", &[&claim]);
    let idle = json!({"spec": {"replicas": 0, "template": {"spec": pod["spec"]}}});
    scene.lab.api.apply(workload::deployment(&scene.namespace, "web", json!({"app": "web"})).with(idle)).await;

    scene.is_left_alone().await;
}

#[tokio::test]
async fn state_that_clears_before_for_is_left_alone() {
    let scene = Scene::with_config(json!({"rules": {RULE: {"for": "10s"}, UNFINISHED: {"for": "10s"}}})).await;
    let passing = scene.deadlock().await;
    let _daemon = scene.unwedge.run().await;
    stays(seconds(2), "it is stuck", async || passing.is_stuck(&scene.lab.api).await).await;

    scene.lab.api.apply(workload::pod(&scene.namespace, "by-hand", &[&passing.claim])).await;
    passing.ends(&scene.lab.api).await;

    scene.control_heals().await;
    scene.stays_untouched(&scene.namespace).await;
    scene.has_no_incident().await;
}

#[tokio::test]
async fn pods_that_cannot_be_listed_are_not_taken_for_absent() {
    let scene = Scene::new().await;
    let (lab, unwedge) = (&scene.lab, &scene.unwedge);
    let may_list = unwedge.revoke("pods", &["list"]).await;
    unwedge.account.grant(&lab.namespace("control", "fix").await, may_list).await;
    let deadlock = scene.deadlock().await;
    let daemon = unwedge.run().await;

    until("listing pods is refused", async || {
        !unwedge.audit().matching(|it| it.is("list", "pods") && it.code == 403).is_empty()
    })
    .await;
    scene.control_heals().await;

    let writes = unwedge.audit().writes_in(&scene.namespace);
    assert!(writes.iter().all(|it| it.resource == "events"), "{writes:?}");
    assert!(deadlock.is_stuck(&lab.api).await);
    daemon.logs(&[&scene.namespace, "pods", "list"]).await;
}
