//! The world changes between the diagnosis and the write.

use lab::drill::{Drill, Purpose, sprung};
use lab::matrix::{for_each, pairs};
use lab::stage::widget::{Action, RULE, Scene};
use lab::{Json, Value, json, seconds, stays, until};

use super::drill;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Change {
    Healed,
    Deleted,
    Recreated,
    ConsentWithdrawn,
}

const CHANGES: [Change; 4] = [Change::Healed, Change::Deleted, Change::Recreated, Change::ConsentWithdrawn];

async fn make(change: Change, drill: &Drill) {
    let scene = &drill.scene;
    match change {
        Change::Healed => scene.set_ready(true).await,
        Change::Deleted => drill.lab.api.delete(&scene.widget).await,
        Change::Recreated => scene.recreate_widget_unwanted().await,
        Change::ConsentWithdrawn => drill.lab.set_mode(scene.namespace(), "observe").await,
    }
}

/// The watches say nothing of the change, so only fresh reads can save the daemon.
#[test]
fn change_before_the_gate_prevents_the_write() {
    for_each(pairs(&Action::ALL, &CHANGES), async |(action, change)| {
        let drill = drill(action, json!({})).await;
        let purpose_of = drill.purposes();
        let mut trap =
            drill.proxy.trap_nth(1, move |call| purpose_of(call) == Purpose::Evidence && !call.is_for("widgets"));
        let _daemon = drill.spawn();
        let diagnosis = sprung(&mut trap).await;
        drill.proxy.watches().mute();
        make(change, &drill).await;
        diagnosis.pass().await;
        let writes = || drill.unwedge.audit().writes_in(drill.scene.namespace());
        stays(seconds(3), "nothing is written", async || writes().is_empty()).await;

        // The control: the same daemon does act on a Widget that is stuck, with consent.
        drill.lab.api.delete(&drill.scene.widget).await;
        let again: Scene = drill.scene.rival("two").await;
        let _controller = again.controller();
        drill.lab.set_mode(again.namespace(), "fix").await;
        drill.proxy.watches().expire();
        drill.unwedge.reaches(RULE, &again.widget, "Healed").await;
        drill.assert_promises_kept().await;
    });
}

#[test]
fn write_already_past_the_gate_is_the_last_and_is_released() {
    for_each(pairs(&Action::ALL, &CHANGES), async |(action, change)| {
        let drill = drill(action, json!({})).await;
        drill.controller.sleep();
        let mut trap = drill.trap_first(Purpose::Fix);
        let _daemon = drill.spawn();
        let write = sprung(&mut trap).await;
        make(change, &drill).await;
        write.pass().await;

        // A patch or a removal needs no release, so its step may wait on for the Widget to heal.
        if change == Change::ConsentWithdrawn && !action.needs_release() {
            drill.controller.wake();
        }
        let over = |it: &Value| it["status"]["phase"] != "Fixing";
        drill.unwedge.incident_where(RULE, &drill.scene.widget, "over", over).await;
        until("the write is in the audit log", async || !drill.fix_writes().is_empty()).await;
        // Consent and identity are checked before each write; being stuck, before the first.
        let most = if (action, change) == (Action::Hold, Change::Healed) { 2 } else { 1 };
        stays(seconds(1), "no other write follows", async || drill.fix_writes().len() <= most).await;
        drill.assert_promises_kept().await;
    });
}

#[test]
fn write_never_lands_on_a_new_target_of_the_same_name() {
    // A helper's claim cannot be named by uid, and mounting the new one does it no harm.
    for_each([Action::Patch, Action::Evict, Action::Delete, Action::Hold], async |action| {
        // The server tries an eviction that conflicts for ten seconds before it answers.
        let timeout = if action == Action::Evict { "80s" } else { "15s" };
        let drill = drill(action, json!({"requestTimeout": timeout})).await;
        drill.controller.sleep();
        let mut trap = drill.trap_first(Purpose::Fix);
        let _daemon = drill.spawn();
        let write = sprung(&mut trap).await;
        let namesake = drill.scene.recreate_target().await;
        let code = write.deliver().await;
        assert!([409, 422].contains(&code), "the write got {code}");
        let now = drill.lab.api.get(&namesake).await;
        for field in ["/metadata/uid", "/spec", "/data"] {
            assert_eq!(now.pointer(field), namesake.pointer(field), "{}", now.name());
        }

        drill.scene.set_ready(true).await;
        drop(write);
        let over = |it: &Value| it["status"]["phase"] != "Fixing";
        drill.unwedge.incident_where(RULE, &drill.scene.widget, "over", over).await;
        drill.assert_promises_kept().await;
    });
}
