//! `unwedge undo`.

use lab::drill::Drill;
use lab::stage::widget::Action;
use lab::{Json, Outcome, json};

use super::{drill, heals_another};

async fn undo(drill: &Drill) -> Outcome {
    let incident = drill.reaches("Healed").await;
    drill.unwedge.cli(&["undo", incident.name(), "--yes"]).await
}

#[tokio::test]
async fn undo_restores_the_old_value_and_the_daemon_does_not_redo_the_fix() {
    let drill = drill(Action::Patch).await;
    let (lab, scene) = (&drill.lab, &drill.scene);
    let mut daemon = drill.unwedge.run().await;
    undo(&drill).await.exits(0);
    assert_eq!(lab.api.get(&scene.target).await["data"], json!({"setting": "bad"}));
    drill.reaches("Undone").await;

    scene.set_ready(false).await;
    heals_another(&drill, scene.namespace(), "two").await;
    daemon.terminate().await;
    let _daemon = drill.unwedge.run().await;
    heals_another(&drill, scene.namespace(), "three").await;
    assert!(!scene.is_fixed().await);
    drill.reaches("Undone").await;
}

#[tokio::test]
async fn undo_keeps_a_value_that_someone_has_changed_since() {
    let drill = drill(Action::Patch).await;
    let _daemon = drill.unwedge.run().await;
    drill.reaches("Healed").await;
    let theirs = json!({"setting": "theirs"});
    drill.lab.api.patch(&drill.scene.target, json!({"data": theirs})).await;

    undo(&drill).await.says("data.setting").says("changed");
    assert_eq!(drill.lab.api.get(&drill.scene.target).await["data"], theirs);
}

#[tokio::test]
async fn undo_leaves_a_new_object_of_the_same_name_alone() {
    let drill = drill(Action::Patch).await;
    let _daemon = drill.unwedge.run().await;
    drill.reaches("Healed").await;
    let namesake = drill.scene.recreate_target().await;
    drill.lab.api.patch(&namesake, json!({"data": {"setting": "good"}})).await;

    undo(&drill).await.says("configmap/one");
    assert_eq!(drill.lab.api.get(&namesake).await["data"]["setting"], "good");
}

#[tokio::test]
async fn undo_says_that_an_eviction_cannot_be_undone() {
    let drill = drill(Action::Evict).await;
    let _daemon = drill.unwedge.run().await;
    undo(&drill).await.says("pod/one-0").says("cannot be undone");
}
