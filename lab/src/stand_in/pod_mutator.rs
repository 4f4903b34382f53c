//! Plays a policy engine: a mutating admission webhook that changes each new pod of one namespace.

use std::convert::Infallible;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;

use super::StandIn;
use crate::stage::workload;
use crate::{Json, Lab, object, until};

const PROBE: &str = "webhook-probe";

/// Applies the JSON Patch that `mutate` gives for a pod. Returns once the API server calls the webhook.
pub async fn start(lab: &Lab, namespace: &str, mutate: fn(&Value) -> Value) -> StandIn {
    let listener = TcpListener::bind("127.0.0.1:0")
        .await
        .expect("cannot listen on loopback");
    let url = format!("https://{}/", listener.local_addr().expect("no address"));
    let webhook = StandIn::spawn(serve(listener, lab.plane.server_tls().into(), mutate));

    let configuration = object(
        "admissionregistration.k8s.io/v1",
        "MutatingWebhookConfiguration",
        "",
        namespace,
    );
    let webhooks = json!({"webhooks": [{
        "name": "pods.lab.test", "admissionReviewVersions": ["v1"], "sideEffects": "None", "timeoutSeconds": 30,
        "clientConfig": {"url": url, "caBundle": lab.plane.ca_bundle()},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"]}],
    }]});
    lab.api.apply(configuration.with(webhooks)).await;

    let (path, probe) = (
        format!("/api/v1/namespaces/{namespace}/pods?dryRun=All"),
        workload::pod(namespace, PROBE, &[]),
    );
    until("the webhook is called", async || {
        let answer = lab
            .api
            .request("POST", &path, "application/json", &probe)
            .await;
        answer.is_ok_and(|pod| pod["metadata"]["labels"][PROBE].is_string())
    })
    .await;
    webhook
}

async fn serve(listener: TcpListener, tls: TlsAcceptor, mutate: fn(&Value) -> Value) {
    let mut connections = JoinSet::new();
    while let Ok((stream, _)) = listener.accept().await {
        let handshake = tls.accept(stream);
        connections.spawn(async move {
            let service = hyper::service::service_fn(|request| review(request, mutate));
            http1::Builder::new()
                .serve_connection(TokioIo::new(handshake.await.ok()?), service)
                .await
                .ok()
        });
    }
}

async fn review(
    request: http::Request<Incoming>,
    mutate: fn(&Value) -> Value,
) -> Result<http::Response<Full<Bytes>>, Infallible> {
    let body = request
        .into_body()
        .collect()
        .await
        .map(|it| it.to_bytes())
        .unwrap_or_default();
    let review: Value = serde_json::from_slice(&body).unwrap_or_default();
    let pod = &review["request"]["object"];
    let patch = match pod.name() {
        PROBE => json!([{"op": "add", "path": "/metadata/labels", "value": {PROBE: "seen"}}]),
        _ => mutate(pod),
    };
    let answer = json!({"apiVersion": review["apiVersion"], "kind": "AdmissionReview", "response": {
        "uid": review["request"]["uid"], "allowed": true,
        "patchType": "JSONPatch", "patch": BASE64_STANDARD.encode(patch.to_string()),
    }});
    Ok(http::Response::new(answer.to_string().into()))
}
