//! A tenant who controls one namespace's objects cannot make unwedge write anywhere else,
//! nor allow more there than the namespace does.

use lab::drill::Drill;
use lab::matrix::for_each;
use lab::stage::widget::{Action, HELD, RULE, Scene};
use lab::{Json, json, object};

use super::{another, drill, drill_with_rule, heals_another};

fn assert_no_write_in(drill: &Drill, namespace: &str) {
    let writes = drill.unwedge.audit().writes_in(namespace);
    assert!(writes.is_empty(), "{writes:?}");
}

/// The rule looks where the Widget points, as rules that follow a reference do.
#[test]
fn subject_that_points_into_another_namespace_causes_no_write_until_that_one_consents() {
    for_each(Action::ALL, async |action| {
        let follow = |rule: &mut lab::Value| {
            rule["let"]["targets"]["namespace"] = "self.spec.?where.orValue(self.metadata.namespace)".into();
        };
        let drill = drill_with_rule(action, follow).await;
        let (lab, ours) = (&drill.lab, &drill.scene);
        let neighbour = lab.namespace("neighbour", "").await;
        let theirs = Scene::stage(lab, action, &neighbour, "one").await;
        lab.api.delete(&theirs.widget).await;
        let consent = json!({"annotations": {"unwedge.io/mode": "fix", "unwedge.io/auto-approve": "*"}});
        lab.api.patch(&ours.widget, json!({"metadata": consent, "spec": {"where": neighbour}})).await;
        let _daemon = drill.unwedge.run().await;

        let incident = drill.held_back(ours, "NotOptedIn").await;
        assert!(incident["status"]["reason"].text().contains(&neighbour), "{incident:#}");
        // The tenant's auto-approve does not count there either.
        lab.set_mode(&neighbour, "fix").await;
        drill.reaches("AwaitingApproval").await;
        assert_no_write_in(&drill, &neighbour);
        assert!(drill.fix_writes().is_empty());

        lab.annotate_namespace(&neighbour, "unwedge.io/auto-approve", RULE).await;
        lab::until("it writes there", async || !drill.unwedge.audit().changes_in(&neighbour).is_empty()).await;
    });
}

#[tokio::test]
async fn annotations_on_an_object_can_lower_what_its_namespace_allows_but_never_raise_it() {
    let drill = drill(Action::Patch).await;
    let lab = &drill.lab;
    let raise = json!({"metadata": {"annotations": {"unwedge.io/mode": "fix", "unwedge.io/auto-approve": "*"}}});
    let mut raised = Vec::new();
    for (mode, code) in [("observe", "NotOptedIn"), ("ask", "NeedsApproval"), ("fix", "NeedsApproval")] {
        let scene = another(&drill, &lab.namespace(mode, mode).await, "raised").await;
        for object in [&scene.widget, &scene.target] {
            lab.api.patch(object, raise.clone()).await;
        }
        raised.push((scene, code));
    }
    let lowered = another(&drill, drill.scene.namespace(), "lowered").await;
    lab.api.annotate(&lowered.target, "unwedge.io/mode", "observe").await;
    let _daemon = drill.unwedge.run().await;

    drill.reaches("Healed").await;
    for (scene, code) in raised.iter().chain([&(lowered, "NotOptedIn")]) {
        drill.held_back(scene, code).await;
        assert!(!scene.is_fixed().await);
    }
}

#[tokio::test]
async fn owner_reference_to_a_cluster_scoped_object_does_not_lend_it_the_tenants_consent() {
    let drill = drill_with_rule(Action::Patch, |rule| {
        rule["let"]["targets"] = json!({"list": ["PriorityClass.scheduling.k8s.io"], "where": "self.ownedBy([it])"});
        rule["fix"][0]["patch"]["path"] = "description".into();
    })
    .await;
    let (api, scene) = (&drill.lab.api, &drill.scene);
    let class = object("scheduling.k8s.io/v1", "PriorityClass", "", scene.namespace());
    let class = api.apply(class.with(json!({"value": 1}))).await;
    api.patch(&scene.widget, json!({"metadata": {"ownerReferences": class.as_owner()}})).await;
    let _daemon = drill.unwedge.run().await;

    drill.held_back(scene, "NotOptedIn").await;
    assert_no_write_in(&drill, "");
    let consent = json!({"unwedge.io/mode": "fix", "unwedge.io/auto-approve": RULE});
    api.patch(&class, json!({"metadata": {"annotations": consent}})).await;
    api.annotate(&scene.widget, "lab.test/nudge", "now").await;
    api.wait_for(&class, "is patched", |it| it["description"] == "good").await;
}

#[tokio::test]
async fn forged_hold_is_never_released_by_the_daemon() {
    let drill = drill(Action::Hold).await;
    let (api, scene) = (&drill.lab.api, &drill.scene);
    let forged = json!({
        "holder": "nobody", "token": "forged", "deadline": "2001-01-01T00:00:00Z", "uid": scene.target["metadata"]["uid"],
        "changes": [{"path": "spec.replicas", "old": 50, "new": 2}],
    });
    api.annotate(&scene.target, HELD, forged.to_string()).await;
    let _daemon = drill.unwedge.run().await;

    drill.held_back(scene, "Held").await;
    heals_another(&drill, scene.namespace(), "two").await;
    let changes = drill.unwedge.audit().changes_in(scene.namespace());
    assert!(changes.iter().all(|it| it.name == "two"), "{changes:?}");
}
