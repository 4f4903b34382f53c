//! Helm: a release that is left pending, told from its Secrets' labels.

use lab::{Json, Value, json, object};

use crate::Scene;

#[tokio::test]
async fn pending_release_is_reported_only_where_the_config_asks_for_it() {
    let scene = Scene::new("helm-release-pending", json!({})).await;
    let revision = async |namespace, version, status| {
        let labels = json!({"owner": "helm", "name": "shop", "version": version, "status": status});
        let secret = object("v1", "Secret", namespace, &format!("sh.helm.release.v1.shop.v{version}"));
        scene.api.apply(secret.with(json!({"metadata": {"labels": labels}, "stringData": {"release": "x"}}))).await
    };
    revision(&scene.alike, "9", "pending-upgrade").await;
    revision(&scene.alike, "10", "deployed").await;
    let pending = revision(&scene.stuck, "2", "pending-upgrade").await;
    let _daemon = scene.unwedge.run().await;

    let advises = |it: &Value| it["status"]["advice"].text().contains("helm rollback shop");
    scene.unwedge.incident_where(scene.rule, &pending, "reported", advises).await;

    assert_eq!(scene.changes(), [""; 0]);
    scene.assert_look_alikes_left_alone().await;
    let by_default = scene.lab.command().arg("rbac").output().unwrap();
    assert!(by_default.status.success() && !String::from_utf8_lossy(&by_default.stdout).contains("secrets"));
}
