//! `unwedge cleanup`: what a killed `fix` left, and nothing else.

use lab::drill::assert_nothing_left;
use lab::matrix::for_each;
use lab::stage::widget::{Action, HELD};
use lab::stage::workload;
use lab::{Json, Terminal, json};

use super::{drill, fix_under_way};

#[test]
fn cleanup_shows_asks_and_releases_what_a_killed_fix_left() {
    for_each([Action::Helper, Action::Hold], async |action| {
        let drill = drill(action).await;
        let (lab, scene) = (&drill.lab, &drill.scene);
        fix_under_way(&drill, &[]).await.kill();
        let left = async || match action {
            Action::Helper => lab.helper_pods(scene.namespace()).await.pop(),
            _ => Some(lab.api.get(&scene.target).await).filter(|it| it["spec"]["replicas"] == 0),
        };
        let leftover = left().await.expect("kill -9 leaves it");

        let arguments = ["cleanup", "-n", scene.namespace()];
        drill.unwedge.cli(&arguments).await.exits(2).says("--yes");
        let mut terminal = Terminal::spawn(&mut drill.unwedge.command(lab.plane.admin_kubeconfig(), &arguments));
        let shown = terminal.question().await;
        assert!(shown.contains(&format!("/{}", leftover.name())), "{shown}");
        assert!(left().await.is_some());
        terminal.answer("y");
        terminal.process.finish().await.exits(0);
        assert_nothing_left(lab, scene).await;
    });
}

#[tokio::test]
async fn cleanup_spares_pods_that_only_look_like_helpers() {
    let drill = drill(Action::Helper).await;
    let (lab, scene) = (&drill.lab, &drill.scene);
    fix_under_way(&drill, &[]).await.kill();
    let helper = lab.helper_pods(scene.namespace()).await.remove(0);
    let labelled = |name| {
        workload::pod(scene.namespace(), name, &[&scene.target])
            .with(json!({"metadata": {"labels": helper["metadata"]["labels"]}, "spec": {"schedulerName": "nobody"}}))
    };
    let cleanup = async || drill.unwedge.cli(&["cleanup", "-n", scene.namespace(), "--yes"]).await.exits(0);
    let is_spared = async |pod| {
        let now = lab.api.get(pod).await;
        now.is_object() && now["metadata"]["deletionTimestamp"].is_null()
    };

    let with_the_label = lab.api.apply(labelled("database")).await;
    cleanup().await;
    assert!(!is_spared(&helper).await);
    assert!(is_spared(&with_the_label).await);

    lab.api.try_delete(&helper, json!({"gracePeriodSeconds": 0})).await.unwrap();
    let with_the_name_too = lab.api.apply(labelled(helper.name())).await;
    cleanup().await;
    assert!(is_spared(&with_the_name_too).await);
}

#[tokio::test]
async fn release_keeps_a_value_that_someone_set_meanwhile() {
    let drill = drill(Action::Hold).await;
    let (lab, scene) = (&drill.lab, &drill.scene);
    fix_under_way(&drill, &[]).await.kill();
    lab.api.patch(&scene.target, json!({"spec": {"replicas": 1}})).await;

    drill.unwedge.cli(&["cleanup", "-n", scene.namespace(), "--yes"]).await.exits(0);
    let target = lab.api.get(&scene.target).await;
    assert_eq!(target["spec"]["replicas"], 1);
    assert!(target["metadata"]["annotations"][HELD].is_null());
}
