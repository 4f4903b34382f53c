//! cert-manager: a request whose Order has failed is deleted, but never during the back-off.

use lab::stand_in::{StandIn, now};
use lab::{Api, ApiError, Json, Value, crds, json, object};

use crate::{LONG_AGO, Scene, condition};

const RULE: &str = "cert-manager-order-dead";
const CERTS: &str = "cert-manager.io/v1";
const ACME: &str = "acme.cert-manager.io/v1";

/// Issues the certificate only once the failed request is out of its way.
async fn cert_manager(api: Api, changed: Value) -> Result<(), ApiError> {
    if api.try_get(&changed).await?.is_none() {
        let certificate = object(CERTS, "Certificate", changed.namespace(), "web");
        api.try_patch_status(&certificate, condition("Ready", "True", "Ready", "")).await?;
    }
    Ok(())
}

async fn failed_certificate(scene: &Scene, namespace: &str, failed_at: Value) -> Value {
    scene.lab.ensure_operator_crd(CERTS, "Certificate", "certificates").await;
    scene.lab.ensure_operator_crd(CERTS, "CertificateRequest", "certificaterequests").await;
    scene.lab.ensure_crd(crds::small(ACME, "Order", "orders")).await;
    let backend = json!({"spec": {"defaultBackend": {"service": {"name": "web", "port": {"number": 80}}}}});
    let ingress = scene.api.apply(object("networking.k8s.io/v1", "Ingress", namespace, "web").with(backend)).await;
    let certificate = object(CERTS, "Certificate", namespace, "web")
        .with(json!({"metadata": {"ownerReferences": ingress.as_owner()}}))
        .with(json!({"spec": {"secretName": "web", "issuerRef": {"name": "acme"}}}));
    let failure = json!({"lastFailureTime": failed_at, "failedIssuanceAttempts": 1});
    let certificate = scene.create(certificate, condition("Issuing", "False", "Failed", "").with(failure)).await;
    let request = object(CERTS, "CertificateRequest", namespace, "web-1").with(json!({
        "metadata": {"ownerReferences": certificate.as_owner(), "annotations": {"cert-manager.io/certificate-revision": "1"}},
        "spec": {"request": "AA==", "issuerRef": {"name": "acme"}},
    }));
    let request = scene.create(request, condition("Ready", "False", "Failed", "")).await;
    let order = object(ACME, "Order", namespace, "web-1-7");
    scene
        .create(order.with(json!({"metadata": {"ownerReferences": request.as_owner()}})), json!({"state": "errored"}))
        .await;
    certificate
}

#[tokio::test]
async fn failed_request_is_deleted_once_the_back_off_is_over() {
    let scene = Scene::new(RULE, json!({"deletableKinds": ["CertificateRequest.cert-manager.io"]})).await;
    failed_certificate(&scene, &scene.alike, now()).await;
    let certificate = failed_certificate(&scene, &scene.stuck, LONG_AGO.into()).await;
    let _manager = StandIn::on_change(&scene.api, &[(CERTS, "CertificateRequest")], &scene.stuck, cert_manager).await;
    let _daemon = scene.unwedge.run().await;

    scene.heals_once_approved(&certificate).await;

    assert_eq!(scene.changes(), ["delete certificaterequests/web-1"]);
    scene.assert_look_alikes_left_alone().await;
}

#[tokio::test]
async fn incident_names_the_setting_that_the_deletion_needs() {
    let scene = Scene::new(RULE, json!({})).await;
    scene.lab.annotate_namespace(&scene.stuck, "unwedge.io/auto-approve", RULE).await;
    let certificate = failed_certificate(&scene, &scene.stuck, LONG_AGO.into()).await;
    let _daemon = scene.unwedge.run().await;

    let incident = scene.reaches(&certificate, "Blocked").await;

    let reason = incident["status"]["reason"].text();
    assert!(reason.contains("deletableKinds") && reason.contains("CertificateRequest.cert-manager.io"), "{reason}");
    assert_eq!(scene.changes(), [""; 0]);
}
