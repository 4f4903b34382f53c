//! `cronjob-blocked-by-dead-job` and `job-held-by-sidecar`.

use jiff::{SignedDuration, Timestamp};
use lab::stand_in::pod_mutator;
use lab::{Json, Value, json, object};

use crate::scene::{Scene, in_state, is_in, template};

fn job_spec(state: &str) -> Value {
    json!({"spec": {"template": template(state).with(json!({"spec": {"restartPolicy": "Never"}}))}})
}

pub fn job(namespace: &str, name: &str, state: &str) -> Value {
    object("batch/v1", "Job", namespace, name).with(job_spec(state))
}

/// Spares the test the wait for a full minute.
async fn make_due(scene: &Scene, cron_job: &Value) {
    let earlier = Timestamp::now() - SignedDuration::from_mins(2);
    scene.api.patch_status(cron_job, json!({"lastScheduleTime": format!("{earlier:.0}")})).await;
}

/// A CronJob that forbids overlap, with the pod of its active Job.
pub async fn cron_job(scene: &Scene, namespace: &str, name: &str, state: &str) -> (Value, Value) {
    let spec = json!({"schedule": "* * * * *", "concurrencyPolicy": "Forbid", "jobTemplate": job_spec(state)});
    let cron_job = scene.api.apply(object("batch/v1", "CronJob", namespace, name).with(json!({"spec": spec}))).await;
    make_due(scene, &cron_job).await;
    scene.api.wait_for(&cron_job, "has a Job", |it| it["status"]["active"].is_array()).await;
    let pod = scene.pod_of(&cron_job, is_in(state)).await;
    (cron_job, pod)
}

#[tokio::test]
async fn job_that_cannot_start_makes_way_and_one_that_runs_stays() {
    let scene = Scene::of("cronjob-blocked-by-dead-job").await;
    let ((blocked, pod), (slow, _), _) = tokio::join!(
        cron_job(&scene, &scene.namespace, "backup", "pending"),
        cron_job(&scene, &scene.alike, "slow", "running"),
        cron_job(&scene, &scene.alike, "uncorrected", "pending"),
    );
    for cron_job in [&blocked, &slow] {
        scene.api.patch(cron_job, json!({"spec": {"jobTemplate": job_spec("corrected")}})).await;
        make_due(&scene, cron_job).await;
    }
    let has_one_job = async || scene.api.list("batch/v1", "Job", &scene.namespace).await.len() == 1;
    let daemon = scene.run_once_stuck(async || scene.remains(&pod).await && has_one_job().await).await;

    scene.approve(&blocked).await;
    scene.reaches(&blocked, "Healed").await;
    scene.pod_of(&blocked, is_in("corrected")).await;
    scene.ends_with(daemon, &[&format!("delete jobs {}", pod["metadata"]["ownerReferences"][0]["name"].text())]).await;
}

#[tokio::test]
async fn job_held_by_an_injected_sidecar_is_reported_and_its_pod_stays() {
    let scene = Scene::of("job-held-by-sidecar").await;
    let api = &scene.api;
    let inject = |_: &Value| json!([{"op": "add", "path": "/spec/containers/-", "value": {"name": "mesh", "image": "lab.test/mesh"}}]);
    let _mesh = pod_mutator::start(&scene.lab, &scene.namespace, inject).await;
    let held = api.apply(job(&scene.namespace, "migrate", "worked")).await;
    let both = ["export", "upload"].map(|name| json!({"name": name, "image": "lab.test/work"}));
    let two_tasks =
        job(&scene.alike, "two-tasks", "worked").with(json!({"spec": {"template": {"spec": {"containers": both}}}}));
    scene.pod_of(&api.apply(two_tasks).await, is_in("worked")).await;
    let pod = scene.pod_of(&held, is_in("worked")).await;
    let daemon = scene.run_once_stuck(async || api.get(&held).await.condition("Complete").is_null()).await;

    assert_eq!(scene.reports(&held).await, [pod.name()]);

    api.patch(&pod, in_state("succeeded")).await;
    scene.reaches(&held, "Cleared").await;
    scene.ends_with(daemon, &[]).await;
}
