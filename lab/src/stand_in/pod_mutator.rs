//! Plays a policy engine: a mutating admission webhook that changes each new pod of one namespace.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::https::{Https, json_reply};
use crate::stage::workload;
use crate::{Json, Lab, object, until};

const PROBE: &str = "webhook-probe";

/// Applies the JSON Patch that `mutate` gives for a pod. Returns once the API server calls the webhook.
pub async fn start(lab: &Lab, namespace: &str, mutate: fn(&Value) -> Value) -> Https {
    let webhook = Https::serve(&lab.plane, move |request| async move {
        json_reply(200, &answer(&serde_json::from_slice(request.body())?, mutate))
    })
    .await;

    let configuration = object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "", namespace);
    let webhooks = json!({"webhooks": [{
        "name": "pods.lab.test", "admissionReviewVersions": ["v1"], "sideEffects": "None", "timeoutSeconds": 30,
        "clientConfig": {"url": webhook.url, "caBundle": lab.plane.ca_bundle()},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"]}],
    }]});
    lab.api.apply(configuration.with(webhooks)).await;

    let (path, probe) =
        (format!("/api/v1/namespaces/{namespace}/pods?dryRun=All"), workload::pod(namespace, PROBE, &[]));
    until("the webhook is called", async || {
        let answer = lab.api.request("POST", &path, "application/json", &probe).await;
        answer.is_ok_and(|pod| pod["metadata"]["labels"][PROBE].is_string())
    })
    .await;
    webhook
}

fn answer(review: &Value, mutate: fn(&Value) -> Value) -> Value {
    let pod = &review["request"]["object"];
    let patch = match pod.name() {
        PROBE => json!([{"op": "add", "path": "/metadata/labels", "value": {PROBE: "seen"}}]),
        _ => mutate(pod),
    };
    json!({"apiVersion": review["apiVersion"], "kind": "AdmissionReview", "response": {
        "uid": review["request"]["uid"], "allowed": true,
        "patchType": "JSONPatch", "patch": BASE64_STANDARD.encode(patch.to_string()),
    }})
}
