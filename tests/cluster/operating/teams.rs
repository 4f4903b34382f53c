//! A team that has rights in its own namespace only, and kubectl's habits.

use lab::{Json, Process, eventually, json};

use super::asking;
use crate::resize_deadlock::{RULE, Scene};

#[tokio::test]
async fn team_reads_the_plan_in_an_event_and_scans_and_fixes_with_its_own_rights() {
    let scene = Scene::new().await;
    let namespace = scene.namespace.as_str();
    scene.lab.set_mode(namespace, "ask").await;
    let deadlock = scene.deadlock().await;
    let team = scene.lab.account(namespace, "team").await;
    team.grant(namespace, json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}])).await;
    let _daemon = scene.unwedge.run().await;

    let event = eventually("there is an Event", async || {
        scene.lab.api.list("v1", "Event", namespace).await.into_iter().find(|it| it["reason"] == "AwaitingApproval")
    })
    .await;
    for words in [RULE, "holds the pod back", "Plan: mount the claim"] {
        assert!(event["message"].text().contains(words), "{event:#}");
    }
    // With every default rule, whatever the daemon's config is.
    let as_team = async |args: &[&str]| {
        Process::spawn(scene.lab.command().args(args).env("KUBECONFIG", &team.kubeconfig)).finish().await
    };
    let report = as_team(&["scan", "-n", namespace, "-o", "json"]).await.json();
    assert_eq!(report["findings"][0]["rule"], RULE, "{report:#}");
    assert!(report["skipped"].items().iter().all(|it| it["cause"] != "unreadable"), "{report:#}");

    scene
        .unwedge
        .cli_as(&team.kubeconfig, &["fix", "pvc/pg-1", "-n", namespace, "--yes"])
        .await
        .exits(0)
        .says("Healed");
    deadlock.ends(&scene.lab.api).await;
}

#[tokio::test]
async fn kinds_are_taken_as_kubectl_takes_them() {
    let drill = asking(crate::lab().await, json!({})).await;
    let fix = async |words: &str| {
        let arguments: Vec<&str> =
            ["fix", "--dry-run", "-n", drill.scene.namespace()].into_iter().chain(words.split(' ')).collect();
        drill.unwedge.cli(&arguments).await
    };
    for words in ["Widget.drill.lab.test one", "WIDGETS.drill.lab.test/one", "widgets.v1.drill.lab.test/one"] {
        fix(words).await.exits(1).says("data.setting");
    }
    for words in ["cm/one", "ConfigMaps one"] {
        fix(words).await.exits(0).says("othing to fix");
    }
    fix("nonesuch/one").await.fails_with(&["no kind", "nonesuch"]);
    fix("cm/two").await.fails_with(&["there is no", "configmap/two"]);
    fix("cm").await.fails_with(&["pvc/data"]);
}

#[tokio::test]
async fn it_runs_as_a_kubectl_plugin_and_completes_in_a_shell() {
    let lab = crate::lab().await;
    let plugin = lab.file("placeholder", "").with_file_name("kubectl-unwedge");
    std::os::unix::fs::symlink(crate::UNWEDGE, &plugin).unwrap();
    let mut kubectl = lab.plane.kubectl();
    let kubectl = kubectl.args(["unwedge", "scan", "--help"]).env("PATH", plugin.parent().unwrap());
    Process::spawn(kubectl).finish().await.exits(0).says("Usage: kubectl unwedge scan");

    let script = Process::spawn(lab.command().args(["completion", "bash"])).finish().await.exits(0).stdout;
    let ask = "COMP_WORDS=(unwedge app); COMP_CWORD=1; _unwedge unwedge app unwedge; echo ${COMPREPLY[@]}";
    let answer = std::process::Command::new("bash").args(["-c", &format!("{script}\n{ask}")]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&answer.stdout).trim(), "approve");
}
