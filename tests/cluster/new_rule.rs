//! `rules new` on a live object.

use lab::{Json, crds, json, object};

#[tokio::test]
async fn rule_started_from_a_live_object_finds_it_and_no_other() {
    let lab = crate::lab().await;
    let api_version = format!("{}gadgets.test/v1", lab.prefix);
    lab.api.install_crd(crds::small(&api_version, "Gadget", "gadgets")).await;
    let namespace = lab.namespace("app", "observe").await;
    for (name, phase) in [("stuck", "Creating"), ("fine", "Ready")] {
        let gadget = object(&api_version, "Gadget", &namespace, name).with(json!({"spec": {"password": "hunter2"}}));
        lab.api.patch_status(&lab.api.apply(gadget).await, json!({"phase": phase})).await;
    }
    let as_admin = lab.configure(json!({})).await;
    let from = format!("gadget.{}gadgets.test/stuck", lab.prefix);

    let rule = as_admin.cli(&["rules", "new", "--from", &from, "-n", &namespace]).await.exits(0).stdout;

    assert!(!rule.contains("hunter2"), "{rule}");
    let unwedge = lab.configure(json!({"ruleFiles": [lab.file("mine.yaml", &rule)]})).await;
    let scan = unwedge.cli(&["scan", "-n", &namespace, "-o", "json"]).await.exits(1).json();
    let found: Vec<_> = scan["findings"].as_array().unwrap().iter().map(|it| &it["object"]["name"]).collect();
    assert_eq!(found, ["stuck"]);
}
