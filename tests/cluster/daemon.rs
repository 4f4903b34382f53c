//! The daemon as an operator sees it: dry runs, Events, endpoints, logs, signals and leadership.

use lab::stage::resize::{self, Deadlock};
use lab::{Json, Process, Value, json, object, seconds, stays, until};

use crate::resize_deadlock::{RULE, Scene};

async fn metric_becomes(daemon: &Process, name: &str, labels: &[(&str, &str)], value: f64) {
    let what = format!("{name}{labels:?} is {value}");
    until(&what, async || daemon.metric(name, labels).await.unwrap_or(0.0) == value).await;
}

#[tokio::test]
async fn dry_run_logs_the_first_step_and_writes_nothing() {
    let scene = Scene::new().await;
    let deadlock = scene.deadlock().await;
    let mut dry_run = scene.unwedge.run_with(&["--dry-run"]).await;

    dry_run.logs(&[RULE, &scene.namespace, deadlock.claim.name(), "helper"]).await;
    stays(seconds(2), "it is stuck", async || deadlock.is_stuck(&scene.lab.api).await).await;
    dry_run.terminate().await.exits(0);

    let writes = scene.unwedge.audit().writes();
    assert!(writes.is_empty(), "no lease, Incident or Event either: {writes:?}");
    let _daemon = scene.unwedge.run().await;
    scene.heals(&deadlock).await;
}

#[tokio::test]
async fn events_on_the_subject_tell_what_happened() {
    let scene = Scene::new().await;
    let deadlock = scene.deadlock().await;
    let _daemon = scene.unwedge.run().await;
    scene.heals(&deadlock).await;

    for reason in ["Fixing", "Healed"] {
        until(&format!("the claim has an Event {reason}"), async || {
            scene.lab.api.list("v1", "Event", &scene.namespace).await.iter().any(|event| {
                event["involvedObject"]["uid"] == deadlock.claim["metadata"]["uid"]
                    && event["reason"] == reason
                    && event["message"].text().contains(RULE)
            })
        })
        .await;
    }
    scene
        .lab
        .kubectl(&["describe", "pvc", deadlock.claim.name(), "-n", &scene.namespace])
        .await
        .exits(0)
        .says("Healed");
}

#[tokio::test]
async fn metrics_follow_a_finding_from_stuck_to_healed() {
    let scene = Scene::new().await;
    scene.lab.set_mode(&scene.namespace, "observe").await;
    let deadlock = scene.deadlock().await;
    let daemon = scene.unwedge.run().await;
    let stuck = [("rule", RULE), ("namespace", scene.namespace.as_str())];
    let steps = [("rule", RULE), ("action", "mountVolume")];

    metric_becomes(&daemon, "unwedge_stuck", &stuck, 1.0).await;
    assert_eq!(daemon.metric("unwedge_steps_total", &steps).await.unwrap_or(0.0), 0.0);
    scene.lab.set_mode(&scene.namespace, "fix").await;
    scene.heals(&deadlock).await;

    metric_becomes(&daemon, "unwedge_stuck", &stuck, 0.0).await;
    metric_becomes(&daemon, "unwedge_steps_total", &steps, 1.0).await;
    let (_, page) = daemon.http("/metrics").await.unwrap();
    assert!(!page.contains(deadlock.claim.name()), "no label holds an object's name: {page}");
    assert_eq!(daemon.http("/healthz").await.unwrap().0, 200);
    assert_eq!(daemon.http("/elsewhere").await.unwrap().0, 404);
}

#[tokio::test]
async fn watch_up_is_zero_for_a_forbidden_kind_while_the_daemon_stays_ready() {
    let scene = Scene::new().await;
    let may_watch = scene.unwedge.revoke("persistentvolumeclaims", &["list", "watch"]).await;
    let deadlock = scene.deadlock().await;
    let daemon = scene.unwedge.run().await;
    let claims = async || daemon.metric("unwedge_watch_up", &[("resource", "persistentvolumeclaims")]).await;

    until("the watch is reported down", async || claims().await == Some(0.0)).await;
    stays(seconds(3), "the watch is down and the daemon ready", async || {
        claims().await == Some(0.0) && daemon.http("/readyz").await.unwrap().0 == 200
    })
    .await;
    assert_eq!(daemon.metric("unwedge_watch_up", &[("resource", "namespaces")]).await, Some(1.0));
    daemon.logs(&["persistentvolumeclaims", "unwedge rbac"]).await;

    scene.unwedge.account.grant("", may_watch).await;
    until("the watch is reported up", async || claims().await == Some(1.0)).await;
    scene.heals(&deadlock).await;
}

#[tokio::test]
async fn healthy_objects_cost_no_request_and_pods_are_not_watched_cluster_wide() {
    let scene = Scene::new().await;
    resize::bind(&scene.lab.api, resize::claim(&scene.namespace, "healthy")).await;
    let _daemon = scene.unwedge.run().await;

    scene.control_heals().await;

    let needless = scene
        .unwedge
        .audit()
        .matching(|it| it.namespace == scene.namespace || (it.resource == "pods" && it.namespace.is_empty()));
    assert!(needless.is_empty(), "{needless:?}");
}

#[tokio::test]
async fn json_logs_are_one_object_a_line() {
    let scene = Scene::new().await;
    let deadlock = scene.deadlock().await;
    let mut daemon = scene.unwedge.run_with(&["--log-format", "json"]).await;
    scene.heals(&deadlock).await;

    let outcome = daemon.terminate().await.exits(0);

    assert_eq!(outcome.stdout, "");
    for line in outcome.stderr.lines() {
        let entry: Value = serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}"));
        assert!(entry["level"].is_string() && entry["timestamp"].is_string(), "{line}");
    }
    assert!(outcome.stderr.lines().any(|line| line.contains(RULE) && line.contains("Healed")), "{outcome}");
}

#[tokio::test]
async fn only_the_leader_acts_and_sigterm_hands_the_lease_over() {
    // Far longer than the test waits, so the second replica can lead only if the first gives the lease up.
    let scene = Scene::with_config(json!({"leaseDuration": "3m"})).await;
    let observed = scene.lab.namespace("observed", "").await;
    let waiting = Deadlock::stage(&scene.lab, &observed).await;
    let mut first = scene.unwedge.run().await;
    until("the first replica leads", async || first.leads().await).await;
    let second = scene.unwedge.run().await;

    scene.heals(&scene.deadlock().await).await;
    metric_becomes(&first, "unwedge_stuck", &[], 1.0).await;
    assert_eq!(second.metric("unwedge_leader", &[]).await, Some(0.0));
    assert_eq!(second.metric("unwedge_stuck", &[]).await.unwrap_or(0.0), 0.0);
    assert_eq!(second.metric("unwedge_steps_total", &[]).await.unwrap_or(0.0), 0.0);
    assert_eq!(scene.unwedge.audit().changes_in(&scene.namespace).len(), 2);

    let lease = object("coordination.k8s.io/v1", "Lease", &scene.unwedge.namespace, "unwedge");
    let holder = scene.lab.api.get(&lease).await["spec"]["holderIdentity"].clone();
    first.terminate().await.exits(0);
    until("the second replica leads", async || second.leads().await).await;
    assert_ne!(scene.lab.api.get(&lease).await["spec"]["holderIdentity"], holder);
    scene.lab.set_mode(&observed, "fix").await;
    scene.heals(&waiting).await;
}
