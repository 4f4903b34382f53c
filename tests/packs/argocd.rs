//! Argo CD: a pack sleeps until its CRD appears. No other test installs this one.

use lab::{Json, Value, crds, json, object};

use crate::{LONG_AGO, Scene, job};

const ARGO: &str = "argoproj.io/v1alpha1";

#[tokio::test]
async fn pack_sleeps_without_its_crd_and_then_reports_a_sync_that_does_not_end() {
    let scene = Scene::new("argocd-operation-stuck", json!({})).await;
    let daemon = scene.unwedge.run().await;
    let report = scene.unwedge.cli(&["scan", "-A", "-o", "json"]).await.exits(0).json();
    assert_eq!(report["skipped"][0]["rule"], scene.rule);
    let asked = scene.unwedge.audit().matching(|it| ["applications", "jobs"].contains(&it.resource.as_str()));
    assert!(asked.is_empty(), "{asked:?}");
    let log = daemon.log().to_lowercase();
    assert!(!log.lines().any(|line| line.contains("warn") && line.contains("application")), "{log}");

    scene.lab.ensure_crd(crds::small(ARGO, "Application", "applications")).await;
    let syncing = async |namespace| {
        let spec = json!({"spec": {"destination": {"name": "in-cluster"}}});
        let hook = json!({"kind": "Job", "namespace": namespace, "name": "migrate", "hookType": "PreSync", "hookPhase": "Running"});
        let operation = json!({"phase": "Running", "startedAt": LONG_AGO, "syncResult": {"resources": [hook]}});
        scene
            .create(object(ARGO, "Application", namespace, "shop").with(spec), json!({"operationState": operation}))
            .await
    };
    scene.api.apply(job(&scene.alike, "migrate")).await;
    syncing(&scene.alike).await;
    let without_hook = syncing(&scene.stuck).await;

    let advises = |it: &Value| it["status"]["advice"].text().contains("argocd app terminate-op shop");
    scene.unwedge.incident_where(scene.rule, &without_hook, "reported", advises).await;
    assert_eq!(scene.changes(), [""; 0]);
    scene.assert_look_alikes_left_alone().await;
}
