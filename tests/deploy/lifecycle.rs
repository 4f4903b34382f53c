//! Install, upgrade and uninstall with the real helm, while the daemon runs under the chart's rights and policy.

use lab::stage::resize::Deadlock;
use lab::stage::widget::{self, Action, Scene};
use lab::stage::workload::is_ready;
use lab::stand_in::kubelet;
use lab::{Json, Lab, Value, eventually, json, quick_rules, until};

use crate::pods::run_during;
use crate::release::Release;

const RULE: &str = "pvc-resize-deadlock";

fn quick() -> Value {
    json!({"config": {"rules": {RULE: {"for": "1s", "settle": "1s"}}}})
}

async fn evict(lab: &Lab, pod: &Value) -> bool {
    let eviction = lab::object("policy/v1", "Eviction", pod.namespace(), pod.name());
    lab.api.request_to("POST", pod, "/eviction", "application/json", &eviction).await.is_ok()
}

async fn heals(release: &Release, suffix: &str) -> Value {
    let deadlock = Deadlock::stage(&release.lab, &release.lab.namespace(suffix, "fix").await).await;
    let incident = release.reaches(&deadlock.claim, "Healed").await;
    deadlock.ends(&release.lab.api).await;
    incident
}

async fn incidents_outlast_the_release_on(version: Option<&str>) -> String {
    let (lab, _turn) = crate::own_lab(version, false).await;
    let _kubelet = kubelet::start(&lab).await;
    let release = Release::install_alone(&lab, quick()).await;
    let audit = lab.plane.audit(&format!("system:serviceaccount:{}:unwedge", release.namespace));
    run_during(&release, async {
        let first = release.rolls_out().await;
        let incident = heals(&release, "app").await;

        release.upgrade(json!({"config": {"logFormat": "json"}})).await;
        assert!(release.rolls_out().await.iter().all(|pod| first.iter().all(|old| old.name() != pod.name())));
        assert_eq!(lab.api.get(&incident).await["status"]["steps"], incident["status"]["steps"]);
        let refused = audit.matching(|it| it.code == 403);
        assert!(refused.is_empty(), "the chart grants too little: {refused:?}");

        release.helm(&["uninstall", "unwedge"]).await;
        release.upgrade(json!({})).await;
        assert_eq!(lab.api.get(&incident).await["metadata"]["uid"], incident["metadata"]["uid"]);
    })
    .await;
    release.notes
}

#[tokio::test]
async fn the_defaults_heal_and_incidents_outlast_an_upgrade_and_a_reinstall() {
    let notes = incidents_outlast_the_release_on(None).await;
    assert!(notes.contains("unwedge.io/mode=fix"), "{notes}");
}

#[tokio::test]
async fn so_they_do_on_kubernetes_1_22_where_the_notes_warn_that_there_is_no_policy() {
    let notes = incidents_outlast_the_release_on(Some("1.22.4")).await;
    assert!(notes.contains("as good as cluster-admin"), "{notes}");
}

#[tokio::test]
async fn a_broken_config_stops_neither_the_daemon_nor_a_drain() {
    let lab = crate::lab().await;
    let _kubelet = kubelet::start(&lab).await;
    let release = Release::install(&lab, quick().with(json!({"networkPolicy": {"enabled": true}}))).await;
    run_during(&release, async {
        let working = release.rolls_out().await;
        release.upgrade(json!({"config": {"limits": {"concurent": 1}}})).await;
        let says_why = |pod: &Value| pod["status"]["message"].text().contains("concurent");
        let broken =
            eventually("a new pod says why it ends", async || release.pods().await.into_iter().find(says_why)).await;
        for pod in &working {
            assert!(is_ready(&lab.api.get(pod).await));
        }

        // As on the last node of a cluster, no successor can become ready meanwhile.
        let deployment = lab::object("apps/v1", "Deployment", &release.namespace, "unwedge");
        let quota = lab::object("v1", "ResourceQuota", &release.namespace, "full");
        let quota = lab.api.apply(quota.with(json!({"spec": {"hard": {"pods": 0}}}))).await;
        lab.api.wait_for(&quota, "is in force", |it| it["status"]["hard"]["pods"] == "0").await;
        for pod in working.iter().chain([&broken]) {
            until("the budget lets the pod go", async || evict(&lab, pod).await).await;
        }
        lab.api.wait_for(&deployment, "has no replica", |it| it["status"]["readyReplicas"].is_null()).await;
        lab.api.delete(&quota).await;
        for set in lab.api.list("apps/v1", "ReplicaSet", &release.namespace).await {
            lab.api.annotate(&set, "lab.test/ends-the-back-off", "").await;
        }

        // Their successors still have the config that worked.
        lab.api.wait_for(&deployment, "has two replicas", |it| it["status"]["readyReplicas"] == 2).await;
        heals(&release, "app").await;
    })
    .await;
}

#[tokio::test]
async fn an_uninstall_in_mid_fix_leaves_no_helper_no_hold_and_no_rights() {
    // The cleanup searches the whole cluster, and would take other tests' helpers.
    let (lab, _turn) = crate::own_lab(None, false).await;
    let _kubelet = kubelet::start(&lab).await;
    let (mounted, held) = (lab.namespace("mounted", "fix").await, widget::consenting_namespace(&lab, "held").await);
    let never_grows = json!({"metadata": {"annotations": {kubelet::RESIZE_FAILS: ""}}});
    let variation = lab::stage::resize::Variation { claim: never_grows, ..Default::default() };
    let _deadlock = Deadlock::stage_with(&lab, &mounted, variation).await;
    let scene = Scene::stage(&lab, Action::Hold, &held, "one").await;

    let patient = json!({"within": "1h"});
    let values = json!({
        "config": quick_rules(&[RULE, widget::RULE]).with(json!({"rules": {RULE: patient, widget::RULE: patient}})),
        "ruleFiles": {"widget": Action::Hold.rule().to_string()},
        "networkPolicy": {"enabled": true},
    });
    let printed = crate::chart::with_its_config(&crate::chart::render(values.clone()), &["rbac", "--extra-rules"]);
    let release = Release::install(&lab, values.with(lab::yaml(&printed.exits(0).stdout))).await;
    run_during(&release, async {
        until("the helper is there", async || !lab.helper_pods(&mounted).await.is_empty()).await;
        lab.api.wait_for(&scene.target, "is held", |it| it["spec"]["replicas"] == 0).await;

        release.helm(&["uninstall", "unwedge"]).await;

        assert_eq!(lab.helper_pods(&mounted).await, [Value::Null; 0]);
        let target = lab.api.get(&scene.target).await;
        assert_eq!(target["spec"]["replicas"], widget::REPLICAS);
        assert!(target["metadata"]["annotations"][widget::HELD].is_null());
        for kind in ["ClusterRole", "ClusterRoleBinding"] {
            let all = lab.api.list("rbac.authorization.k8s.io/v1", kind, "").await;
            assert!(!all.iter().any(|it| it.name().contains(&release.namespace)), "a {kind} is left");
        }
    })
    .await;
}
