//! Evictions: PodDisruptionBudgets, and pods that ask not to be evicted.

use lab::stage::widget::Action;
use lab::{Json, Value, json, object, until};

use super::drill;

#[tokio::test]
async fn eviction_waits_for_the_disruption_budget_without_using_up_its_attempts() {
    let drill = drill(Action::Evict).await;
    let (api, scene) = (&drill.lab.api, &drill.scene);
    // A budget does not guard a Pending pod.
    let running = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]});
    api.patch_status(&scene.target, running).await;
    let budget = object("policy/v1", "PodDisruptionBudget", scene.namespace(), "one")
        .with(json!({"spec": {"minAvailable": 1, "selector": {"matchLabels": {"app": "one"}}}}));
    api.apply(budget.clone()).await;
    api.wait_for(&budget, "counts the pod", |it| it["status"]["currentHealthy"] == 1).await;

    let _daemon = drill.unwedge.run().await;
    drill.held_back(scene, "DisruptionBudget").await;
    until("more evictions are refused than there are attempts", async || {
        // A change of the subject wakes the daemon, which spares the test its back-off.
        api.annotate(&scene.widget, "lab.test/nudge", fastrand::u32(..).to_string()).await;
        drill.unwedge.audit().matching(|it| it.resource == "pods/eviction" && it.code == 429).len() > 3
    })
    .await;
    assert!(!scene.is_fixed().await);

    api.patch(&budget, json!({"spec": {"minAvailable": 0}})).await;
    drill.heals().await;
}

#[tokio::test]
async fn pod_that_asks_not_to_be_evicted_stays() {
    let drill = drill(Action::Evict).await;
    let (api, scene) = (&drill.lab.api, &drill.scene);
    let mark = "karpenter.sh/do-not-disrupt";
    api.annotate(&scene.target, mark, "true").await;
    let _daemon = drill.unwedge.run().await;
    drill.held_back(scene, "DoNotEvict").await;
    assert!(!scene.is_fixed().await);

    api.annotate(&scene.target, mark, Value::Null).await;
    api.annotate(&scene.widget, "lab.test/nudge", "now").await;
    drill.heals().await;
}

#[tokio::test]
async fn running_pod_is_never_deleted() {
    let drill = drill(Action::Delete).await;
    let (api, scene) = (&drill.lab.api, &drill.scene);
    api.patch_status(&scene.target, json!({"phase": "Running"})).await;
    let _daemon = drill.unwedge.run().await;
    drill.held_back(scene, "NeverAllowed").await;
    super::heals_another(&drill, scene.namespace(), "never-started").await;
    assert!(!scene.is_fixed().await);
}
