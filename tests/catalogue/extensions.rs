//! Webhooks and APIServices whose backend is not there. Each webhook sees only its own test's namespace.

use lab::stage::workload;
use lab::{Json, Value, json, object, quick_rules, until};

use crate::scene::{Scene, in_state, is_in, to_template};

fn service(namespace: &str, name: &str) -> Value {
    object("v1", "Service", namespace, name)
        .with(json!({"spec": {"selector": {"app": name}, "ports": [{"port": 443}]}}))
}

/// For a cluster-scoped object, which consents for itself.
fn consenting(auto_approve: &str) -> Value {
    json!({"metadata": {"annotations": {"unwedge.io/mode": "fix", "unwedge.io/auto-approve": auto_approve}}})
}

async fn refuses_pods(scene: &Scene, namespace: &str) -> bool {
    let (path, probe) = (format!("/api/v1/namespaces/{namespace}/pods?dryRun=All"), workload::pod(namespace, "p", &[]));
    let answer = scene.api.request("POST", &path, "application/json", &probe).await;
    answer.is_err_and(|error| error.message.contains("failed calling webhook"))
}

/// A webhook at the Service `guard`, on the new pods of that namespace. Returns once it refuses them.
async fn webhook(scene: &Scene, namespace: &str) -> Value {
    scene.api.apply(service(namespace, "guard")).await;
    let webhooks = json!({"webhooks": [{
        "name": "pods.lab.test", "admissionReviewVersions": ["v1"], "sideEffects": "None", "timeoutSeconds": 1,
        "clientConfig": {"service": {"namespace": namespace, "name": "guard"}},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"]}],
    }]});
    let configuration = object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "", namespace);
    let consent = consenting(if namespace == scene.alike { "*" } else { "" });
    let configuration = scene.api.apply(configuration.with(webhooks).with(consent)).await;
    until("the webhook is called", async || refuses_pods(scene, namespace).await).await;
    configuration
}

async fn is_refused(scene: &Scene, deployment: &Value) {
    scene.api.wait_for(deployment, "is refused", |it| it.condition("ReplicaFailure")["status"] == "True").await;
}

fn deleting(rule: &str, kind: &str) -> Value {
    quick_rules(&[rule]).with(json!({"deletableKinds": [kind]}))
}

#[tokio::test]
async fn webhook_is_held_off_its_own_backend_and_then_restored() {
    let scene = Scene::of("webhook-blocks-own-backend").await;
    let api = &scene.api;
    let deployment = |namespace, name| workload::deployment(namespace, name, json!({"app": name}));
    let crashing = api.apply(deployment(&scene.alike, "guard").with(to_template(in_state("crashing")))).await;
    scene.pod_of(&crashing, is_in("crashing")).await;
    let (configuration, _) = tokio::join!(webhook(&scene, &scene.namespace), webhook(&scene, &scene.alike));
    api.patch(&crashing, json!({"spec": {"replicas": 2}})).await;
    let bystander = api.apply(deployment(&scene.alike, "bystander")).await;
    let backend = api.apply(deployment(&scene.namespace, "guard")).await;
    for deployment in [&crashing, &bystander, &backend] {
        is_refused(&scene, deployment).await;
    }
    let daemon = scene.run_once_stuck(async || api.list("v1", "Pod", &scene.namespace).await.is_empty()).await;

    scene.approve(&backend).await;
    scene.reaches(&backend, "Healed").await;
    let pod = scene.pod_of(&backend, workload::is_ready).await;
    assert_eq!(api.get(&configuration).await["webhooks"], configuration["webhooks"]);
    let hold = format!("patch validatingwebhookconfigurations {}", configuration.name());
    let touch = format!("patch replicasets {}", pod["metadata"]["ownerReferences"][0]["name"].text());
    scene.ends_with(daemon, &[&hold, &touch, &hold]).await;
}

#[tokio::test]
async fn webhook_without_a_service_is_deleted_with_approval_and_one_that_is_down_stays() {
    const RULE: &str = "webhook-backend-gone";
    let scene =
        Scene::with_config(RULE, deleting(RULE, "ValidatingWebhookConfiguration.admissionregistration.k8s.io")).await;
    let (leftover, down) = tokio::join!(webhook(&scene, &scene.namespace), webhook(&scene, &scene.alike));
    scene.api.delete(&service(&scene.namespace, "guard")).await;
    let daemon = scene.run_once_stuck(async || refuses_pods(&scene, &scene.namespace).await).await;

    scene.approve(&leftover).await;
    scene.reaches(&leftover, "Healed").await;
    until("pods are admitted", async || !refuses_pods(&scene, &scene.namespace).await).await;
    assert!(scene.unwedge.incident(RULE, &down).await.is_null());
    scene.ends_with(daemon, &[&format!("delete validatingwebhookconfigurations {}", leftover.name())]).await;
}

#[tokio::test]
async fn api_service_is_deleted_only_if_its_service_is_gone_and_the_namespace_then_goes() {
    const RULE: &str = "apiservice-blocks-deletion";
    let scene = Scene::with_config(RULE, deleting(RULE, "APIService.apiregistration.k8s.io")).await;
    let (api, _alone) = (&scene.api, crate::DISCOVERY.lock().await);
    let unavailable = async |namespace: &str, auto_approve: &str| {
        let group = format!("{namespace}.lab.test");
        let spec = json!({"spec": {
            "group": group, "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 1,
            "service": {"namespace": namespace, "name": "api"},
        }});
        let extension = object("apiregistration.k8s.io/v1", "APIService", "", &format!("v1.{group}"));
        let extension = api.apply(extension.with(spec).with(consenting(auto_approve))).await;
        api.wait_for(&extension, "is unavailable", |it| it.condition("Available")["status"] == "False").await
    };
    api.apply(service(&scene.alike, "api")).await;
    let (leftover, down) = tokio::join!(unavailable(&scene.namespace, ""), unavailable(&scene.alike, "*"));
    let namespace = object("v1", "Namespace", "", &scene.lab.namespace("doomed", "").await);
    api.delete(&namespace).await;
    let cannot_discover = |it: &Value| it.condition("NamespaceDeletionDiscoveryFailure")["status"] == "True";
    api.wait_for(&namespace, "is stuck without us", cannot_discover).await;
    let daemon = scene.unwedge.run().await;

    assert_eq!(scene.reports(&down).await, ["api", down.name()]);
    api.delete(&down).await;
    scene.approve(&leftover).await;
    scene.reaches(&leftover, "Healed").await;
    api.wait_for(&namespace, "is gone", Value::is_null).await;
    scene.ends_with(daemon, &[&format!("delete apiservices {}", leftover.name())]).await;
}
