//! Maintenance windows.

use jiff::{SignedDuration, Timestamp};
use lab::drill::Drill;
use lab::stage::widget::Action;
use lab::{Json, Value, json};

/// A config with one window, of six hours from this many hours after now, by the clocks of Kathmandu.
fn window(hours: i64) -> Value {
    let clock = |hours| {
        let time = (Timestamp::now() + SignedDuration::from_hours(hours)).in_tz("Asia/Kathmandu").unwrap();
        time.strftime("%H:%M").to_string()
    };
    json!({"windows": [{"from": clock(hours), "to": clock(hours + 6), "timeZone": "Asia/Kathmandu"}]})
}

#[tokio::test]
async fn unsafe_step_waits_for_the_window_but_a_person_need_not() {
    let drill = Drill::stage(crate::lab().await, Action::Patch, window(1)).await;
    let _daemon = drill.unwedge.run().await;

    let incident = drill.held_back(&drill.scene, "OutsideWindow").await;
    assert!(incident["status"]["reason"].text().contains("maintenance window at 20"), "{incident:#}");
    assert!(drill.fix_writes().is_empty());

    drill.unwedge.cli(&["fix", &drill.scene.subject(), "-n", drill.scene.namespace(), "--yes"]).await.exits(0);
}

#[tokio::test]
async fn unsafe_step_runs_inside_the_window() {
    let drill = Drill::stage(crate::lab().await, Action::Patch, window(-1)).await;
    let _daemon = drill.unwedge.run().await;
    drill.heals().await;
}

#[tokio::test]
async fn safe_step_needs_no_window() {
    let mut rule = Action::Patch.rule();
    rule["fix"][0]["safe"] = json!(true);
    let drill = Drill::with_rule(crate::lab().await, Action::Patch, &rule, window(1)).await;
    let _daemon = drill.unwedge.run().await;
    drill.heals().await;
}
