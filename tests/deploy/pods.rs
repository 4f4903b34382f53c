//! A stand-in for the kubelet of a release: it runs each pod as a process, with the pod's arguments,
//! files and service account, and reports its readiness and its end.

use std::collections::BTreeSet;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use lab::{Json, Lab, Process, Value, json, object};

use crate::chart;
use crate::release::Release;

const PAUSE: Duration = Duration::from_millis(200);

/// Runs the release's pods for as long as `test` takes.
pub async fn run_during(release: &Release, test: impl Future<Output = ()>) {
    let (mut started, mut running) = (BTreeSet::new(), FuturesUnordered::new());
    let (mut test, mut tick) = (std::pin::pin!(test), tokio::time::interval(PAUSE));
    loop {
        tokio::select! {
            () = &mut test => return,
            Some(()) = running.next() => {}
            _ = tick.tick() => {
                let scheduled = release.pods().await.into_iter().filter(|pod| pod["spec"]["nodeName"].is_string());
                let new = scheduled.filter(|pod| started.insert(pod.name().to_owned()));
                running.extend(new.map(|pod| run(&release.lab, pod)));
            }
        }
    }
}

async fn run(lab: &Lab, pod: Value) {
    let folder = tempfile::tempdir().unwrap();
    let config = chart::project_config(&pod, folder.path());
    // Processes share one loopback, unlike pods.
    std::fs::write(&config, std::fs::read_to_string(&config).unwrap() + "\nlisten: 127.0.0.1:0\n").unwrap();
    let container = &pod["spec"]["containers"][0];
    let mount = container["volumeMounts"][0]["mountPath"].text();
    let args = container["args"].items().iter().map(|arg| arg.text().replace(mount, folder.path().to_str().unwrap()));

    let account = object("v1", "ServiceAccount", pod.namespace(), pod["spec"]["serviceAccountName"].text());
    let answer = lab.api.request_to("POST", &account, "/token", "application/json", &json!({"spec": {}})).await;
    let kubeconfig = lab.plane.kubeconfig_for(&lab.plane.url(), answer.unwrap()["status"]["token"].text());
    let mut process =
        Process::spawn(lab.command().args(args).env("KUBECONFIG", kubeconfig).env("HOSTNAME", pod.name()));

    let mut reported = Value::Null;
    while lab.api.try_get(&pod).await.unwrap().is_some_and(|now| now["metadata"]["deletionTimestamp"].is_null()) {
        let status = status(&pod, &mut process).await;
        if status != reported && lab.api.try_patch_status(&pod, status.clone()).await.is_ok() {
            reported = status;
        }
        tokio::time::sleep(PAUSE).await;
    }
    process.terminate().await;
    lab.api.try_delete(&pod, json!({"gracePeriodSeconds": 0})).await.unwrap();
}

/// The message of a pod whose process has ended is its log.
async fn status(pod: &Value, process: &mut Process) -> Value {
    let probe = pod["spec"]["containers"][0]["readinessProbe"]["httpGet"]["path"].text();
    let is_ready = matches!(process.http(probe).await, Some((200, _)));
    let ended = if process.is_running() { None } else { Some(process.finish().await) };
    let phase = match ended.as_ref().filter(|_| pod["spec"]["restartPolicy"] == "Never") {
        Some(outcome) if outcome.code == Some(0) => "Succeeded",
        Some(_) => "Failed",
        None => "Running",
    };
    json!({
        "phase": phase,
        "message": ended.map(|outcome| outcome.to_string()),
        "conditions": [{"type": "Ready", "status": if is_ready { "True" } else { "False" }}],
    })
}
