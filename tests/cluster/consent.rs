//! The three annotations decide where the daemon may write, and changes take effect at once.

use lab::stage::resize::{self, Deadlock, Variation};
use lab::{Json, Value, json, seconds, stays};

use crate::resize_deadlock::{RULE, Scene, UNFINISHED};

const MODE: &str = "unwedge.io/mode";
const AUTO_APPROVE: &str = "unwedge.io/auto-approve";
const SKIP: &str = "unwedge.io/skip";

fn claim_with(key: &str, value: &str) -> Variation {
    Variation { claim: json!({"metadata": {"annotations": {key: value}}}), ..Variation::default() }
}

/// Shows that a namespace in `mode` is untouched until it opts in. Gives its Incident and the log from before that.
async fn untouched_until_opted_in(mode: Value) -> (Value, String) {
    let scene = Scene::new().await;
    scene.lab.annotate_namespace(&scene.namespace, MODE, mode).await;
    scene.lab.annotate_namespace(&scene.namespace, AUTO_APPROVE, "*").await;
    // An object cannot raise what its namespace allows.
    let deadlock = Deadlock::stage_with(&scene.lab, &scene.namespace, claim_with(MODE, "fix")).await;
    let daemon = scene.unwedge.run().await;

    scene.control_heals().await;
    scene.stays_untouched(&scene.namespace).await;
    let before = (scene.unwedge.incident(RULE, &deadlock.claim).await, daemon.log());

    scene.lab.set_mode(&scene.namespace, " Fix ").await;
    scene.heals(&deadlock).await;
    before
}

#[track_caller]
fn assert_observed(incident: &Value) {
    assert_eq!(incident["status"]["phase"], "Observed", "{incident:#}");
    assert_eq!(incident["status"]["code"], "NotOptedIn", "{incident:#}");
    assert!(incident["status"]["plan"]["summary"].is_string(), "the plan is previewed: {incident:#}");
}

#[tokio::test]
async fn namespace_without_annotation_is_only_observed() {
    assert_observed(&untouched_until_opted_in(Value::Null).await.0);
}

#[tokio::test]
async fn namespace_in_mode_observe_is_only_observed() {
    assert_observed(&untouched_until_opted_in("observe".into()).await.0);
}

#[tokio::test]
async fn namespace_in_mode_off_is_ignored() {
    assert_eq!(untouched_until_opted_in("off".into()).await.0, Value::Null);
}

#[tokio::test]
async fn unknown_mode_counts_as_observe_and_is_reported() {
    let (incident, log) = untouched_until_opted_in("repair".into()).await;
    assert_observed(&incident);
    assert!(log.contains("repair") || incident.to_string().contains("repair"), "{log}{incident:#}");
}

#[tokio::test]
async fn opting_out_while_for_runs_prevents_the_fix() {
    let scene = Scene::with_config(json!({"rules": {RULE: {"for": "10s"}}})).await;
    let deadlock = scene.deadlock().await;
    let _daemon = scene.unwedge.run().await;
    stays(seconds(2), "it is stuck", async || deadlock.is_stuck(&scene.lab.api).await).await;

    scene.lab.annotate_namespace(&scene.namespace, MODE, Value::Null).await;

    scene.control_heals().await;
    scene.stays_untouched(&scene.namespace).await;
    assert_observed(&scene.unwedge.incident(RULE, &deadlock.claim).await);
}

#[tokio::test]
async fn skipped_rule_is_ignored_until_the_annotation_goes() {
    let scene = Scene::new().await;
    scene.lab.annotate_namespace(&scene.namespace, SKIP, "harbor-class-split, PVC-resize-*").await;
    let deadlock = scene.deadlock().await;
    let _daemon = scene.unwedge.run().await;

    scene.control_heals().await;
    scene.stays_untouched(&scene.namespace).await;
    assert_eq!(scene.unwedge.incident(RULE, &deadlock.claim).await, Value::Null);

    scene.lab.annotate_namespace(&scene.namespace, SKIP, "harbor-class-split").await;
    scene.heals(&deadlock).await;
}

#[tokio::test]
async fn object_can_lower_what_its_namespace_allows() {
    let scene = Scene::new().await;
    let mut lowered = Vec::new();
    for (index, (key, value)) in [(MODE, "observe"), (MODE, "off"), (SKIP, RULE)].into_iter().enumerate() {
        let namespace = scene.lab.namespace(&index.to_string(), "fix").await;
        lowered.push((key, Deadlock::stage_with(&scene.lab, &namespace, claim_with(key, value)).await));
    }
    let _daemon = scene.unwedge.run().await;

    scene.control_heals().await;

    for (key, deadlock) in &lowered {
        scene.stays_untouched(deadlock.claim.namespace()).await;
        scene.lab.api.annotate(&deadlock.claim, key, Value::Null).await;
    }
    for (_, deadlock) in &lowered {
        scene.heals(deadlock).await;
    }
}

#[tokio::test]
async fn auto_approve_counts_on_the_namespace_and_not_on_the_object() {
    let scene = Scene::new().await;
    let claim = resize::claim(&scene.namespace, "disk").with(claim_with(AUTO_APPROVE, "*").claim);
    let claim = resize::unfinished(&scene.lab.api, claim).await;
    scene.lab.annotate_namespace(&scene.namespace, AUTO_APPROVE, RULE).await;
    let _daemon = scene.unwedge.run().await;

    scene.unwedge.reaches(UNFINISHED, &claim, "AwaitingApproval").await;
    assert!(scene.unwedge.audit().changes_in(&scene.namespace).is_empty());

    scene.lab.annotate_namespace(&scene.namespace, AUTO_APPROVE, format!("{RULE}, *-unfinished")).await;
    scene.unwedge.reaches(UNFINISHED, &claim, "Healed").await;
}

#[tokio::test]
async fn mode_ask_waits_for_approval_of_this_very_plan() {
    let scene = Scene::new().await;
    scene.lab.set_mode(&scene.namespace, "ask").await;
    scene.lab.annotate_namespace(&scene.namespace, AUTO_APPROVE, "*").await;
    let deadlock = scene.deadlock().await;
    let _daemon = scene.unwedge.run().await;

    let incident = scene.unwedge.reaches(RULE, &deadlock.claim, "AwaitingApproval").await;
    let plan = incident["status"]["plan"]["id"].text();
    scene.unwedge.cli(&["approve", incident.name(), "--plan", "0123456789"]).await.exits(2).says(plan);
    let unchanged = async || scene.unwedge.audit().changes_in(&scene.namespace).is_empty();
    stays(seconds(3), "nothing changes", unchanged).await;

    scene.unwedge.cli(&["approve", incident.name(), "--plan", plan]).await.exits(0);
    scene.heals(&deadlock).await;
}

#[tokio::test]
async fn max_mode_caps_what_a_namespace_allows() {
    let scene = Scene::with_config(json!({"rules": {RULE: {"maxMode": "ask"}}})).await;
    let deadlock = scene.deadlock().await;
    let _daemon = scene.unwedge.run().await;

    scene.unwedge.reaches(RULE, &deadlock.claim, "AwaitingApproval").await;

    assert!(scene.unwedge.audit().changes_in(&scene.namespace).is_empty());
}
