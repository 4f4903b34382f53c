//! Limits: they are counted from the Incidents, so no restart, failover or flood resets them.

use lab::drill::Drill;
use lab::stage::widget::{Action, RULE, consenting_namespace, widget};
use lab::{Json, Process, Value, json, until};

use super::{another, drill_with, heals_another};

/// Kills the leader once another replica stands by.
async fn fail_over(drill: &Drill, mut leader: Process) -> Process {
    let replica = drill.unwedge.run().await;
    leader.kill();
    until("the other replica leads", async || replica.leads().await).await;
    replica
}

async fn limited(action: Action, limits: Value) -> Drill {
    drill_with(action, Drill::quick_failover().with(json!({"limits": limits}))).await
}

#[tokio::test]
async fn attempts_on_one_object_are_counted_across_failovers() {
    let drill = limited(Action::Evict, json!({"attemptsPerObjectPerDay": 2})).await;
    drill.controller.sleep();
    let mut daemon = drill.unwedge.run().await;
    for attempt in 1..=2 {
        until("the pod is evicted", async || drill.fix_writes().len() == attempt).await;
        drill.scene.set_ready(true).await;
        drill.reaches("Healed").await;
        daemon = fail_over(&drill, daemon).await;
        drill.scene.set_ready(false).await;
    }
    drill.held_back(&drill.scene, "Attempts").await;
    assert_eq!(drill.fix_writes().len(), 2);
}

#[tokio::test]
async fn noisy_namespace_uses_up_only_its_own_steps_and_a_failover_forgets_none() {
    let drill = limited(Action::Patch, json!({"stepsPerNamespacePerHour": 2, "stepsPerHour": 3})).await;
    let noisy = drill.scene.namespace();
    drill.controller.sleep();
    let mut scenes = vec![drill.scene.clone()];
    for number in 2..=6 {
        scenes.push(another(&drill, noisy, &format!("noise-{number}")).await);
    }
    let _controllers: Vec<_> = scenes.iter().map(|it| it.controller()).collect();
    let daemon = drill.unwedge.run().await;
    until("two are healed and four must wait", async || {
        let incidents = drill.unwedge.incidents().await;
        let count = |field, value| incidents.iter().filter(|it| it["status"][field] == value).count();
        (count("phase", "Healed"), count("code", "RateLimit")) == (2, 4)
    })
    .await;

    let _daemon = fail_over(&drill, daemon).await;
    heals_another(&drill, &consenting_namespace(&drill.lab, "quiet").await, "quiet").await;
    let late = another(&drill, &consenting_namespace(&drill.lab, "late").await, "late").await;
    drill.held_back(&late, "RateLimit").await;
    assert!(!late.is_fixed().await);
    assert_eq!(drill.fix_writes().len(), 2);
}

#[tokio::test]
async fn fixes_that_hang_in_one_namespace_leave_another_its_turn() {
    let limits = json!({"limits": {"concurrent": 3}, "rules": {RULE: {"within": "1h"}}});
    let drill = drill_with(Action::Patch, limits).await;
    drill.controller.sleep();
    for number in 2..=6 {
        another(&drill, drill.scene.namespace(), &format!("noise-{number}")).await;
    }
    let _daemon = drill.unwedge.run().await;
    until("each is being fixed or waits for its turn", async || {
        let incidents = drill.unwedge.incidents().await;
        let decided = |it: &&Value| it["status"]["phase"] == "Fixing" || it["status"]["code"] == "Busy";
        incidents.iter().filter(decided).count() == 6
    })
    .await;
    heals_another(&drill, &consenting_namespace(&drill.lab, "quiet").await, "quiet").await;
    assert!((1..3).contains(&drill.fix_writes().len()), "{:?}", drill.fix_writes());
}

#[tokio::test]
async fn no_more_steps_run_at_once_than_the_limit() {
    let drill = limited(Action::Patch, json!({"concurrent": 1})).await;
    drill.controller.sleep();
    let _daemon = drill.unwedge.run().await;
    drill.scene.gets_fixed().await;
    let second = another(&drill, &consenting_namespace(&drill.lab, "other").await, "two").await;
    drill.held_back(&second, "Busy").await;
    assert!(!second.is_fixed().await);
    drill.controller.wake();
    second.gets_fixed().await;
}

#[tokio::test]
async fn flood_of_findings_does_not_erase_the_record_that_limits_are_counted_from() {
    let limits = json!({"stepsPerNamespacePerHour": 1, "recordsPerNamespace": 3, "records": 5});
    let drill = limited(Action::Patch, limits).await;
    let (lab, namespace) = (&drill.lab, drill.scene.namespace());
    let daemon = drill.unwedge.run().await;
    let healed = drill.reaches("Healed").await;
    // With its subject gone, the record is of no use but for the count.
    lab.api.delete(&drill.scene.widget).await;

    for place in [namespace, &lab.namespace("observed", "observe").await] {
        another(&drill, place, "flood").await;
        for number in 1..20 {
            lab.api.apply(widget(place, &format!("flood-{number}"), "flood")).await;
        }
    }
    let counts_all = async |daemon: &Process| {
        until("all findings are counted", async || daemon.metric("unwedge_stuck", &[]).await == Some(40.0)).await;
    };
    counts_all(&daemon).await;
    let daemon = fail_over(&drill, daemon).await;
    counts_all(&daemon).await;
    heals_another(&drill, &consenting_namespace(lab, "quiet").await, "quiet").await;

    let incidents = drill.unwedge.incidents().await;
    // Three for each flooded namespace, and the two with steps.
    assert!(incidents.len() <= 3 + 3 + 2, "{} Incidents", incidents.len());
    assert_eq!(lab.api.get(&healed).await["status"]["steps"], healed["status"]["steps"]);
    assert_eq!(drill.fix_writes().len(), 1);
}

#[tokio::test]
async fn rule_that_keeps_failing_is_stopped_until_a_person_resumes_it() {
    let config = json!({"limits": {"failuresInARow": 2}, "rules": {RULE: {"within": "2s"}}});
    let drill = drill_with(Action::Patch, config).await;
    let namespace = drill.scene.namespace();
    drill.controller.sleep();
    let second = another(&drill, namespace, "two").await;
    let mut daemon = drill.unwedge.run().await;
    for scene in [&drill.scene, &second] {
        drill.unwedge.reaches(RULE, &scene.widget, "GaveUp").await;
    }

    let third = another(&drill, namespace, "three").await;
    drill.held_back(&third, "RuleStopped").await;
    daemon.terminate().await;
    let _daemon = drill.unwedge.run().await;
    // One tenant's failures do not stop the rule for the others.
    another(&drill, &consenting_namespace(&drill.lab, "other").await, "four").await.gets_fixed().await;
    assert!(!third.is_fixed().await);

    drill.unwedge.cli(&["resume", "--rule", RULE]).await.exits(0);
    third.gets_fixed().await;
}
