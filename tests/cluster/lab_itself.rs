//! The instruments and stand-ins that the other tests rely on, without the daemon.

use lab::stage::resize::Deadlock;
use lab::stage::stale_status::{Refresh, StaleStatus};
use lab::stage::workload;
use lab::stand_in::kubelet;
use lab::{Api, json, object, seconds, stays, until};

#[tokio::test]
async fn audit_log_tells_refused_writes_from_those_that_landed() {
    let lab = crate::lab().await;
    let namespace = lab.namespace("app", "").await;
    let account = lab.account(&namespace, "writer").await;
    let writer = Api::connect(&account.kubeconfig).await;
    let map = object("v1", "ConfigMap", &namespace, "note");

    assert_eq!(writer.try_create(&map).await.unwrap_err().code, 403);
    let rules = json!([{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["create"]}]);
    account.grant(&namespace, rules).await;
    writer.try_create(&map).await.unwrap();
    lab.api.delete(&map).await;

    until("both writes are logged", async || account.audit.writes_in(&namespace).len() == 2).await;
    let changes = account.audit.changes_in(&namespace);
    assert_eq!(format!("{changes:?}"), format!("[create configmaps {namespace}/note: 201]"));
}

#[tokio::test]
async fn resize_deadlock_lasts_until_someone_mounts_the_claim() {
    let lab = crate::lab().await;
    let _kubelet = kubelet::start(&lab).await;
    let namespace = lab.namespace("app", "").await;
    let deadlock = Deadlock::stage(&lab, &namespace).await;

    let mut read_only = workload::pod(&namespace, "read-only", &[&deadlock.claim]);
    read_only["spec"]["volumes"][0]["persistentVolumeClaim"]["readOnly"] = true.into();
    let read_only = lab.api.apply(read_only).await;
    lab.api.wait_for(&read_only, "is ready", workload::is_ready).await;
    lab.api.annotate(&deadlock.cluster, "touched", "yes").await;
    stays(seconds(3), "it is stuck", async || deadlock.is_stuck(&lab.api).await).await;

    lab.api.apply(workload::pod(&namespace, "by-hand", &[&deadlock.claim])).await;
    deadlock.ends(&lab.api).await;
}

#[tokio::test]
async fn stale_status_lasts_until_an_event() {
    let lab = crate::lab().await;
    let _kubelet = kubelet::start(&lab).await;
    let namespace = lab.namespace("app", "").await;
    let stale = StaleStatus::stage(&lab, &namespace, &namespace, Refresh::OnEvent).await;
    stays(seconds(3), "it is stuck", async || stale.is_stuck(&lab.api).await).await;

    lab.api.annotate(&stale.harbor, "touched", "yes").await;
    stale.ends(&lab.api).await;
}

#[tokio::test]
async fn stubborn_stale_status_lasts_until_a_restart() {
    let lab = crate::lab().await;
    let _kubelet = kubelet::start(&lab).await;
    let namespace = lab.namespace("app", "").await;
    let stale = StaleStatus::stage(&lab, &namespace, &namespace, Refresh::OnRestart).await;
    lab.api.annotate(&stale.harbor, "touched", "yes").await;
    stays(seconds(3), "it is stuck", async || stale.is_stuck(&lab.api).await).await;

    lab.api.delete(&lab.api.list("v1", "Pod", &namespace).await[0]).await;
    stale.ends(&lab.api).await;
}
