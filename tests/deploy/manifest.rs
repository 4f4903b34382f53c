//! deploy/install.yaml and its kustomization, applied by kubectl as the docs say.

use lab::{Lab, json, until};

use crate::generated::NEWER_SERVERS;

async fn applies_and_can_scan(lab: &Lab, source: [&str; 2]) {
    let applied = lab.kubectl(&["apply", source[0], source[1]]).await.exits(0);
    assert_eq!(applied.stderr, "", "Pod Security and deprecations would warn here");
    let account = lab.account("unwedge", "unwedge").await;
    until("its rights are in force", async || account.may(&json!({"verb": "watch", "resource": "namespaces"})).await)
        .await;
    lab::Process::spawn(lab.command().args(["scan", "-A"]).env("KUBECONFIG", &account.kubeconfig))
        .finish()
        .await
        .exits(0);
}

#[tokio::test]
async fn the_kustomization_installs_without_a_warning() {
    let (lab, _turn) = crate::own_lab(Some("1.34.3"), true).await;
    applies_and_can_scan(&lab, ["-k", &crate::path("deploy")]).await;
}

#[tokio::test]
async fn on_kubernetes_1_22_the_part_above_the_line_installs() {
    let (lab, _turn) = crate::own_lab(Some("1.22.4"), true).await;
    let manifest = crate::read("deploy/install.yaml");
    let file = lab.file("install.yaml", manifest.split_once(NEWER_SERVERS).unwrap().0);
    applies_and_can_scan(&lab, ["-f", file.to_str().unwrap()]).await;
}
