//! A service account with a token: someone whose rights can be chosen and whose requests are audited.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::{Api, Audit, Json, Plane, object, until};

const RBAC: &str = "rbac.authorization.k8s.io";

pub struct Account {
    pub namespace: String,
    pub name: String,
    pub token: String,
    pub kubeconfig: PathBuf,
    pub audit: Audit,
    api: Api,
}

impl Account {
    /// The account has no rights yet.
    pub async fn create(plane: &Plane, api: &Api, namespace: &str, name: &str) -> Self {
        let account = api.apply(object("v1", "ServiceAccount", namespace, name)).await;
        let request = json!({"spec": {"expirationSeconds": 86400}});
        let answer = api.request_to("POST", &account, "/token", "application/json", &request).await;
        let token = answer.expect("no token")["status"]["token"].text().to_owned();
        Self {
            namespace: namespace.into(),
            name: name.into(),
            kubeconfig: plane.kubeconfig_for(&plane.url(), &token),
            token,
            audit: plane.audit(&user(namespace, name)),
            api: api.clone(),
        }
    }

    /// Grants RBAC `rules` in one namespace, or everywhere when that is empty.
    pub async fn grant(&self, namespace: &str, rules: Value) {
        let kind = if namespace.is_empty() { "ClusterRole" } else { "Role" };
        let (version, name) = (format!("{RBAC}/v1"), format!("lab-{}-{:x}", self.namespace, fastrand::u32(..)));
        let role = object(&version, kind, namespace, &name).with(json!({"rules": rules}));
        let binding = object(&version, &format!("{kind}Binding"), namespace, &name).with(json!({
            "roleRef": {"apiGroup": RBAC, "kind": kind, "name": name},
            "subjects": [{"kind": "ServiceAccount", "namespace": self.namespace, "name": self.name}],
        }));
        self.apply_rbac(vec![role, binding]).await;
    }

    /// Unlike the lab's own administrator, this one still shows in the audit log.
    pub async fn grant_everything(&self) {
        self.grant("", json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}])).await;
    }

    /// Applies roles and their bindings to this account, and waits until the authorizer knows them.
    pub async fn apply_rbac(&self, objects: Vec<Value>) {
        for object in &objects {
            self.api.apply(object.clone()).await;
        }
        for role in &objects {
            let Some(rule) = role["rules"].items().iter().rfind(|it| it["resources"][0].is_string()) else {
                continue;
            };
            let resource = rule["resources"][0].text();
            let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
            let request = json!({
                "namespace": role.namespace(), "verb": rule["verbs"][0], "group": rule["apiGroups"][0],
                "resource": resource, "subresource": subresource, "name": rule["resourceNames"][0],
            });
            until(&format!("role {} is in force", role.name()), async || self.may(&request).await).await;
        }
    }

    /// Asks the authorizer about a request, given as `resourceAttributes`.
    pub async fn may(&self, request: &Value) -> bool {
        let review = json!({
            "apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview",
            "spec": {"user": user(&self.namespace, &self.name), "resourceAttributes": request},
        });
        self.api.try_create(&review).await.is_ok_and(|it| it["status"]["allowed"] == true)
    }
}

fn user(namespace: &str, name: &str) -> String {
    format!("system:serviceaccount:{namespace}:{name}")
}
