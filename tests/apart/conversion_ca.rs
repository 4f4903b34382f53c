//! `crd-conversion-ca-invalid`, with the real API server and garbage collector of three versions.

use lab::stage::conversion::{self, PLACEHOLDER, bundle_of, issue_certificate};
use lab::stage::workload;
use lab::{Json, Lab, Unwedge, Value, eventually_within, json, quick_rules, seconds, stays, until};

const RULE: &str = "crd-conversion-ca-invalid";
/// Base64 of bundles that hold no certificate.
const UNPARSABLE: [&str; 3] = [
    PLACEHOLDER,
    // "placeholder"
    "cGxhY2Vob2xkZXI=",
    // A PEM block of the type CERTIFICATE around three zero bytes.
    "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCkFBQUEKLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=",
];

fn config(wait: &str) -> Value {
    quick_rules(&[RULE]).with(json!({"clusterMode": "fix", "rules": {RULE: {"for": wait}}}))
}

async fn crd(lab: &Lab, kind: &str, namespace: &str, bundle: Option<&str>) -> Value {
    lab.api.apply(conversion::crd("conversion.lab.test", kind, namespace, bundle)).await
}

/// Twelve broken CRDs. The first is Harbor's own, as shipped, where that is at hand.
async fn dozen(lab: &Lab, namespace: &str) -> Vec<Value> {
    let mut crds = Vec::new();
    match lab::crds::real("cores.goharbor.io") {
        Some(real) => crds.push(lab.api.apply(real.with(json!({"status": null}))).await),
        None => lab::announce("skipped: Harbor's own CRD, since ../shared/crds does not exist"),
    }
    for number in crds.len()..12 {
        let bundle = UNPARSABLE[number % UNPARSABLE.len()];
        crds.push(crd(lab, &format!("Broken{number}"), namespace, Some(bundle)).await);
    }
    crds
}

async fn assert_served(lab: &Lab, crd: &Value) {
    let established = |it: &Value| it.condition("Established")["status"] == "True";
    let spec = &lab.api.wait_for(crd, "is Established", established).await["spec"];
    assert_eq!(spec["conversion"]["strategy"], "Webhook");
    let stored = spec["versions"].items().iter().find(|it| it["storage"] == true).unwrap();
    let path = format!("/apis/{}/{}/{}", spec["group"].text(), stored["name"].text(), spec["names"]["plural"].text());
    until(&format!("{path} is served"), async || lab.api.read(&path).await.is_ok()).await;
}

/// With no cert-manager, the placeholders go, and nothing else is touched.
async fn are_mitigated(lab: &Lab, unwedge: &Unwedge, broken: &[Value]) {
    for crd in broken {
        unwedge.reaches(RULE, crd, "Mitigated").await;
        assert_eq!(bundle_of(&lab.api.get(crd).await), None);
        assert_served(lab, crd).await;
    }
    let mut expected: Vec<&str> = broken.iter().map(Json::name).collect();
    let mut changed: Vec<String> = unwedge.audit().changes_in("").into_iter().map(|it| it.name).collect();
    expected.sort_unstable();
    changed.sort_unstable();
    assert_eq!(changed, expected);
}

/// With an issued certificate, its CA goes in.
async fn is_healed_with_the_real_ca(lab: &Lab, unwedge: &Unwedge, namespace: &str) {
    issue_certificate(lab, namespace).await;
    let crd = crd(lab, "Issued", namespace, Some(PLACEHOLDER)).await;
    unwedge.reaches(RULE, &crd, "Healed").await;
    assert_eq!(bundle_of(&lab.api.get(&crd).await), Some(lab.plane.ca_bundle().as_str()));
    assert_served(lab, &crd).await;
}

async fn stage_look_alikes(lab: &Lab, namespace: &str) {
    crd(lab, "Valid", namespace, Some(&lab.plane.ca_bundle())).await;
    crd(lab, "Absent", namespace, None).await;
}

#[tokio::test]
async fn garbage_collector_of_1_22_is_stalled_until_the_crds_are_fixed() {
    let (_turn, lab) = crate::own_plane(Some("1.22.4")).await;
    let namespace = lab.namespace("app", "").await;
    let deployment = lab.api.apply(workload::unscheduled("Deployment", &namespace, "web", 1)).await;
    stage_look_alikes(&lab, &namespace).await;
    let broken = dozen(&lab, &namespace).await;
    let replica_sets = async || lab.api.list("apps/v1", "ReplicaSet", &namespace).await.len();

    // The collector looks for new kinds every 30 s, and stops working as it tries to list them.
    until("the collector has met a broken kind", async || {
        lab.plane.log("kube-controller-manager").contains("error resolving resource")
    })
    .await;
    eventually_within(seconds(180), "the collector gives up on its sync", async || {
        let log = lab.plane.log("kube-controller-manager");
        log.contains("timed out waiting for dependency graph builder sync").then_some(())
    })
    .await;
    lab.api.delete(&deployment).await;
    stays(seconds(5), "the ReplicaSet outlives its Deployment", async || replica_sets().await == 1).await;

    let unwedge = lab.install(config("1s")).await;
    let _daemon = unwedge.run().await;
    are_mitigated(&lab, &unwedge, &broken).await;
    eventually_within(seconds(180), "the collector removes the ReplicaSet", async || {
        (replica_sets().await == 0).then_some(())
    })
    .await;
    is_healed_with_the_real_ca(&lab, &unwedge, &namespace).await;
}

async fn both_steps_work_on(version: &str) {
    let (_turn, lab) = crate::own_plane(Some(version)).await;
    let namespace = lab.namespace("app", "").await;
    stage_look_alikes(&lab, &namespace).await;
    let mut broken = dozen(&lab, &namespace).await;
    let refused = |it: &Value| it.condition("Established")["reason"] == "InvalidCABundle";
    lab.api.wait_for(&broken[0], "is not Established", refused).await;

    // `fix` needs nothing installed, not even the Incident CRD.
    let by_hand = broken.pop().unwrap();
    let subject = format!("crd/{}", by_hand.name());
    lab.configure(config("1s")).await.cli(&["fix", &subject, "--yes"]).await.says("itigated");
    assert_served(&lab, &by_hand).await;
    broken.push(crd(&lab, "Twelfth", &namespace, Some(PLACEHOLDER)).await);

    let unwedge = lab.install(config("8s")).await;
    let _daemon = unwedge.run().await;
    let late = crd(&lab, "Late", &namespace, Some(PLACEHOLDER)).await;
    tokio::time::sleep(seconds(1)).await;
    let injected = json!({"clientConfig": {"caBundle": lab.plane.ca_bundle()}});
    lab.api.patch(&late, json!({"spec": {"conversion": {"webhook": injected}}})).await;

    are_mitigated(&lab, &unwedge, &broken).await;
    is_healed_with_the_real_ca(&lab, &unwedge, &namespace).await;
    assert!(unwedge.audit().writes().iter().all(|it| it.name != late.name()));
}

#[tokio::test]
async fn crds_that_1_32_does_not_establish_are_mitigated_or_healed() {
    both_steps_work_on("1.32.3").await;
}

#[tokio::test]
async fn crds_that_1_34_does_not_establish_are_mitigated_or_healed() {
    both_steps_work_on("1.34.3").await;
}
