//! `pxc-haproxy-source-ranges`, against a stand-in for the Percona operator.

use lab::stand_in::percona::{Layout, PerconaOperator, RANGES, cluster, primary_service, replicas_service};
use lab::{Json, Lab, Value, eventually, json, quick_rules, until};

const RULE: &str = "pxc-haproxy-source-ranges";
const LEFTOVER: &str = "pxc-haproxy-replicas-open";

async fn staged() -> (Lab, String, PerconaOperator) {
    let lab = crate::lab().await;
    let namespace = lab.namespace("mysql", "fix").await;
    let operator = PerconaOperator::start(&lab, &namespace).await;
    (lab, namespace, operator)
}

async fn backups_are_scheduled(operator: &PerconaOperator, cluster: &Value) {
    let nightly = Some(Ok(vec!["nightly".to_owned()]));
    until("the backup is scheduled", async || operator.last_reconcile(cluster) == nightly).await;
}

/// Specs, by layout, that differ little from the stuck ones and work.
fn look_alikes(namespace: &str) -> Vec<Value> {
    let variants = [
        (Layout::Expose, json!({"exposeReplicas": {"enabled": false}})),
        (Layout::Expose, json!({"exposeReplicas": {"type": "ClusterIP"}})),
        (Layout::Expose, json!({"exposeReplicas": {"enabled": true, "type": "LoadBalancer"}})),
        (Layout::Expose, json!({"replicasServiceType": "LoadBalancer"})),
        (Layout::Expose, json!({"exposePrimary": {"loadBalancerSourceRanges": null}})),
        (Layout::Flat, json!({"replicasServiceEnabled": false})),
        (Layout::Flat, json!({"replicasServiceType": "LoadBalancer"})),
    ];
    let numbered = variants.into_iter().enumerate();
    numbered
        .map(|(number, (layout, haproxy))| {
            cluster(namespace, &format!("fine-{number}"), layout).with(json!({"spec": {"haproxy": haproxy}}))
        })
        .collect()
}

#[tokio::test]
async fn api_server_rejects_the_replicas_service_and_no_backup_is_scheduled() {
    let (lab, namespace, operator) = staged().await;
    for (name, layout) in [("expose", Layout::Expose), ("flat", Layout::Flat)] {
        let stuck = lab.api.apply(cluster(&namespace, name, layout)).await;
        let outcome = eventually("it is reconciled", async || operator.last_reconcile(&stuck)).await;
        let error = outcome.expect_err("no backup is scheduled");
        assert!(error.contains("may only be used when `type` is 'LoadBalancer'"), "{error}");
        assert!(!lab.api.exists(&replicas_service(&stuck)).await);
        assert_eq!(lab.api.get(&stuck).await["status"]["state"], "ready");
    }
    for fine in look_alikes(&namespace) {
        backups_are_scheduled(&operator, &lab.api.apply(fine).await).await;
    }
}

#[tokio::test]
async fn both_layouts_heal_with_the_primarys_ranges_and_the_look_alikes_untouched() {
    let (lab, namespace, operator) = staged().await;
    lab.annotate_namespace(&namespace, "unwedge.io/auto-approve", "pxc-*").await;
    for fine in look_alikes(&namespace) {
        lab.api.apply(fine).await;
    }
    let fixes = [
        ("expose", Layout::Expose, json!({"exposeReplicas": {"enabled": true, "loadBalancerSourceRanges": []}})),
        ("flat", Layout::Flat, json!({"replicasLoadBalancerSourceRanges": []})),
    ];
    let unwedge = lab.install(quick_rules(&[RULE, LEFTOVER])).await;
    let _daemon = unwedge.run().await;

    for (name, layout, fix) in fixes {
        let stuck = lab.api.apply(cluster(&namespace, name, layout)).await;
        unwedge.reaches(RULE, &stuck, "Healed").await;
        backups_are_scheduled(&operator, &stuck).await;
        assert_eq!(lab.api.get(&stuck).await["spec"], stuck["spec"].clone().with(json!({"haproxy": fix})));
        assert_eq!(lab.api.get(&replicas_service(&stuck)).await["spec"]["type"], "ClusterIP");
        let primary = lab.api.get(&primary_service(&stuck)).await;
        assert_eq!(primary["spec"]["loadBalancerSourceRanges"], json!(RANGES));
    }
    let changed: Vec<String> = unwedge.audit().changes_in(&namespace).into_iter().map(|it| it.name).collect();
    assert_eq!(changed, ["expose", "flat"]);
    assert_eq!(unwedge.incidents().await.len(), 2);
}

#[tokio::test]
async fn our_empty_list_is_a_finding_only_once_the_service_is_a_load_balancer() {
    let (lab, namespace, _operator) = staged().await;
    let unwedge = lab.install(quick_rules(&[RULE, LEFTOVER])).await;
    let findings = async || {
        let report = unwedge.cli(&["scan", "-n", &namespace, "-o", "json"]).await.json();
        let found = report["findings"].items().iter();
        found.map(|it| format!("{} {}", it["rule"].text(), it["object"]["name"].text())).collect::<Vec<_>>()
    };
    for (name, layout, opening) in [
        ("expose", Layout::Expose, json!({"exposeReplicas": {"type": "LoadBalancer"}})),
        ("flat", Layout::Flat, json!({"replicasServiceType": "LoadBalancer"})),
    ] {
        let stuck = lab.api.apply(cluster(&namespace, name, layout)).await;
        assert_eq!(findings().await, [format!("{RULE} {name}")]);
        let subject = format!("perconaxtradbcluster/{name}");
        unwedge.cli(&["fix", &subject, "-n", &namespace, "--yes"]).await.exits(0);
        assert_eq!(findings().await, [""; 0]);

        lab.api.patch(&stuck, json!({"spec": {"haproxy": opening}})).await;
        let open = |it: &Value| it["spec"]["type"] == "LoadBalancer";
        let service = lab.api.wait_for(&replicas_service(&stuck), "is a LoadBalancer", open).await;
        assert!(service["spec"]["loadBalancerSourceRanges"].is_null());
        assert_eq!(findings().await, [format!("{LEFTOVER} {name}")]);
        lab.api.delete(&stuck).await;
    }
}
