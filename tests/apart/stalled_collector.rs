//! `why`, asked about what the real garbage collector of 1.22 leaves when it stalls.

use lab::stage::conversion::{self, PLACEHOLDER};
use lab::stage::workload;
use lab::{Json, eventually, eventually_within, json, seconds};

#[tokio::test]
async fn replica_set_that_the_stalled_collector_left_ends_at_the_crd() {
    let (_turn, lab) = crate::own_plane(Some("1.22.4")).await;
    let namespace = lab.namespace("app", "").await;
    let deployment = lab.api.apply(workload::unscheduled("Deployment", &namespace, "web", 0)).await;
    let set =
        eventually("it has a ReplicaSet", async || lab.api.list("apps/v1", "ReplicaSet", &namespace).await.pop()).await;
    let broken = lab.api.apply(conversion::crd("conversion.lab.test", "Broken", &namespace, Some(PLACEHOLDER))).await;
    let unwedge = lab.configure(json!({})).await;
    let question = ["why", &format!("rs/{}", set.name()), "-n", &namespace, "-o", "json"];
    unwedge.cli(&question).await.exits(0);

    // The collector looks for new kinds every 30 s, and stops working as it tries to list them.
    eventually_within(seconds(180), "the collector gives up on its sync", async || {
        lab.plane
            .log("kube-controller-manager")
            .contains("timed out waiting for dependency graph builder sync")
            .then_some(())
    })
    .await;
    lab.api.delete(&deployment).await;

    let answer = unwedge.cli(&question).await.exits(1).json();
    let crd =
        json!({"apiVersion": broken["apiVersion"], "kind": broken["kind"], "namespace": "", "name": broken.name()});
    assert_eq!((&answer["rootCauses"], &answer["deadlock"]), (&json!([crd]), &json!(false)));
}
