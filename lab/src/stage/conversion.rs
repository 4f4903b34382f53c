//! CRDs with a conversion webhook whose CA was never injected. No stand-in: the real API server
//! and garbage collector do the rest. A broken one disturbs the whole plane, so keep it off the shared one.

use serde_json::{Value, json};

use crate::{Json, Lab, crds, object};

/// One newline, in base64: what the CRDs ship for cert-manager to replace.
pub const PLACEHOLDER: &str = "Cg==";

const CERT_MANAGER: &str = "cert-manager.io/v1";
const CERTIFICATE: &str = "serving-cert";

/// A CRD of two versions that waits for the CA of the Certificate `serving-cert` in `namespace`.
/// `bundle` is base64, or `None` for no `caBundle` at all.
pub fn crd(group: &str, kind: &str, namespace: &str, bundle: Option<&str>) -> Value {
    let mut crd = crds::small(&format!("{group}/v1"), kind, &format!("{}s", kind.to_lowercase()));
    let stored = crd["spec"]["versions"][0].clone();
    let older = stored.clone().with(json!({"name": "v1alpha1", "storage": false}));
    crd["spec"]["versions"] = json!([older, stored]);
    crd.with(json!({
        "metadata": {"annotations": {"cert-manager.io/inject-ca-from": format!("{namespace}/{CERTIFICATE}")}},
        "spec": {"conversion": {"strategy": "Webhook", "webhook": {
            "conversionReviewVersions": ["v1"],
            "clientConfig": {"caBundle": bundle, "service": {"namespace": namespace, "name": "webhook-service", "path": "/convert"}},
        }}},
    }))
}

pub fn bundle_of(crd: &Value) -> Option<&str> {
    crd["spec"]["conversion"]["webhook"]["clientConfig"]["caBundle"].as_str()
}

/// Leaves in `namespace` what cert-manager does when it has issued `serving-cert`, with the
/// plane's CA, while its cainjector is broken.
pub async fn issue_certificate(lab: &Lab, namespace: &str) {
    let ready = json!([{"type": "Ready", "status": "True", "reason": "Issued"}]);
    let issuer = json!({"name": "selfsigned"});
    let certificate = object(CERT_MANAGER, "Certificate", namespace, CERTIFICATE)
        .with(json!({"spec": {"issuerRef": issuer, "secretName": "webhook-server-cert"}}));
    let request = object(CERT_MANAGER, "CertificateRequest", namespace, &format!("{CERTIFICATE}-1")).with(json!({
        "metadata": {"annotations": {"cert-manager.io/certificate-name": CERTIFICATE, "cert-manager.io/certificate-revision": "1"}},
        "spec": {"issuerRef": issuer, "request": PLACEHOLDER},
    }));
    for (issued, status) in [
        (certificate, json!({"conditions": ready})),
        (request, json!({"conditions": ready, "ca": lab.plane.ca_bundle()})),
    ] {
        let kind = issued["kind"].text();
        let plural = format!("{}s", kind.to_lowercase());
        let real = crds::real(&format!("{plural}.cert-manager.io"));
        lab.ensure_crd(real.unwrap_or_else(|| crds::small(CERT_MANAGER, kind, &plural))).await;
        let issued = lab.api.apply(issued).await;
        lab.api.patch_status(&issued, status).await;
    }
}
