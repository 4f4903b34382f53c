//! The instruments that the other tests rely on.

use lab::{Api, json, object, until};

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

    until("both writes are logged", async || {
        account.audit.writes_in(&namespace).len() == 2
    })
    .await;
    let changes = account.audit.changes_in(&namespace);
    assert_eq!(
        format!("{changes:?}"),
        format!("[create configmaps {namespace}/note: 201]")
    );
}
