//! A client that speaks plain JSON. Any value with `apiVersion`, `kind` and a name stands for its object.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex};

use futures::StreamExt;
use futures::stream::BoxStream;
use kube::api::{ApiResource, DynamicObject};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::runtime::{WatchStreamExt, watcher};
use serde_json::{Value, json};

use crate::wait::{PATIENCE, poll};
use crate::{Json, until};

const JSON: &str = "application/json";
const MERGE: &str = "application/merge-patch+json";

/// Belongs to the runtime that made it, so never share one between tests.
#[derive(Clone)]
pub struct Api {
    client: kube::Client,
    plurals: Arc<Mutex<HashMap<String, String>>>,
}

/// `code` is the HTTP status, or 0 when no answer came.
#[derive(Debug)]
pub struct ApiError {
    pub code: u16,
    pub message: String,
}

impl fmt::Display for ApiError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} ({})", self.message, self.code)
    }
}

type Answer<T = Value> = Result<T, ApiError>;

impl Api {
    pub async fn connect(kubeconfig: &Path) -> Self {
        let file = Kubeconfig::read_from(kubeconfig).expect("cannot read the lab's kubeconfig");
        let config = kube::Config::from_custom_kubeconfig(file, &KubeConfigOptions::default()).await;
        let mut config = config.expect("the lab's kubeconfig is invalid");
        config.proxy_url = None;
        config.default_retry = false;
        let client = config.try_into().expect("cannot build a client");
        Self { client, plurals: Arc::default() }
    }

    /// Any request. An answer that is not JSON comes back as a string.
    pub async fn request(&self, method: &str, path: &str, content_type: &str, body: &Value) -> Answer {
        let failed = |code, cause: &dyn fmt::Display| ApiError { code, message: format!("{method} {path}: {cause}") };
        let body = if body.is_null() { Vec::new() } else { body.to_string().into_bytes() };
        let request = http::Request::builder().method(method).uri(path).header("content-type", content_type);
        let request = request.body(body).map_err(|error| failed(0, &error))?;
        match tokio::time::timeout(PATIENCE, self.client.request_text(request)).await {
            Ok(Ok(text)) => Ok(serde_json::from_str(&text).unwrap_or(Value::String(text))),
            Ok(Err(kube::Error::Api(status))) => Err(failed(status.code, &status.message)),
            Ok(Err(error)) => Err(failed(0, &error)),
            Err(timeout) => Err(failed(0, &timeout)),
        }
    }

    pub async fn read(&self, path: &str) -> Answer {
        self.request("GET", path, JSON, &Value::Null).await
    }

    async fn plural(&self, api_version: &str, kind: &str) -> Answer<String> {
        let key = format!("{api_version}/{kind}");
        if let Some(plural) = self.plurals.lock().unwrap().get(&key) {
            return Ok(plural.clone());
        }
        let served = self.read(&root(api_version)).await?;
        let mut names = served["resources"].items().iter().filter(|it| it["kind"] == kind).map(|it| it["name"].text());
        let plural = names.find(|name| !name.contains('/'));
        let plural = plural.ok_or_else(|| ApiError { code: 404, message: format!("{key} is not served") })?;
        self.plurals.lock().unwrap().insert(key, plural.to_owned());
        Ok(plural.to_owned())
    }

    async fn collection(&self, api_version: &str, kind: &str, namespace: &str) -> Answer<String> {
        let (root, plural) = (root(api_version), self.plural(api_version, kind).await?);
        Ok(match namespace {
            "" => format!("{root}/{plural}"),
            _ => format!("{root}/namespaces/{namespace}/{plural}"),
        })
    }

    async fn collection_of(&self, object: &Value) -> Answer<String> {
        self.collection(object["apiVersion"].text(), object["kind"].text(), object.namespace()).await
    }

    /// A request to the object's path with `suffix`, such as `/status` or `?dryRun=All`.
    pub async fn request_to(
        &self,
        method: &str,
        object: &Value,
        suffix: &str,
        content_type: &str,
        body: &Value,
    ) -> Answer {
        let path = format!("{}/{}{suffix}", self.collection_of(object).await?, object.name());
        self.request(method, &path, content_type, body).await
    }

    pub async fn try_create(&self, object: &Value) -> Answer {
        self.request("POST", &self.collection_of(object).await?, JSON, object).await
    }

    /// Server-side apply as the field manager `lab`. Gives the stored object.
    pub async fn try_apply(&self, object: &Value) -> Answer {
        let query = "?fieldManager=lab&force=true";
        self.request_to("PATCH", object, query, "application/apply-patch+yaml", object).await
    }

    pub async fn try_get(&self, object: &Value) -> Answer<Option<Value>> {
        absent_is_none(self.request_to("GET", object, "", JSON, &Value::Null).await)
    }

    /// An empty `namespace` lists all of them.
    pub async fn try_list(&self, api_version: &str, kind: &str, namespace: &str) -> Answer<Vec<Value>> {
        let list = self.read(&self.collection(api_version, kind, namespace).await?).await?;
        let typed = |item: &Value| item.clone().with(json!({"apiVersion": api_version, "kind": kind}));
        Ok(list["items"].items().iter().map(typed).collect())
    }

    /// A JSON merge patch.
    pub async fn try_patch(&self, object: &Value, patch: Value) -> Answer {
        self.request_to("PATCH", object, "", MERGE, &patch).await
    }

    /// Merges `status` into the status subresource.
    pub async fn try_patch_status(&self, object: &Value, status: Value) -> Answer {
        self.request_to("PATCH", object, "/status", MERGE, &json!({"status": status})).await
    }

    /// `options` are DeleteOptions. An object that is already gone is no error.
    pub async fn try_delete(&self, object: &Value, options: Value) -> Answer<()> {
        absent_is_none(self.request_to("DELETE", object, "", JSON, &options).await).map(drop)
    }

    pub async fn apply(&self, object: Value) -> Value {
        must(self.try_apply(&object).await)
    }

    /// The object as it is now, or null when it does not exist.
    pub async fn get(&self, object: &Value) -> Value {
        must(self.try_get(object).await).unwrap_or_default()
    }

    pub async fn exists(&self, object: &Value) -> bool {
        !self.get(object).await.is_null()
    }

    pub async fn list(&self, api_version: &str, kind: &str, namespace: &str) -> Vec<Value> {
        must(self.try_list(api_version, kind, namespace).await)
    }

    pub async fn patch(&self, object: &Value, patch: Value) -> Value {
        must(self.try_patch(object, patch).await)
    }

    pub async fn patch_status(&self, object: &Value, status: Value) -> Value {
        must(self.try_patch_status(object, status).await)
    }

    /// Sets an annotation, or removes it when `value` is null.
    pub async fn annotate(&self, object: &Value, key: &str, value: impl Into<Value>) -> Value {
        self.patch(object, json!({"metadata": {"annotations": {key: value.into()}}})).await
    }

    pub async fn delete(&self, object: &Value) {
        must(self.try_delete(object, json!({"propagationPolicy": "Background"})).await);
    }

    /// Waits until the object (null while it does not exist) passes `test`, and gives it.
    pub async fn wait_for(&self, object: &Value, what: &str, test: impl Fn(&Value) -> bool) -> Value {
        let found = poll(PATIENCE, async || Some(self.try_get(object).await.ok()?.unwrap_or_default()).filter(&test));
        match found.await {
            Some(found) => found,
            None => panic!("waited in vain until {} {what}; it is {:#}", object.name(), self.get(object).await),
        }
    }

    /// Creates or updates a CRD, and waits until its kind is served.
    pub async fn install_crd(&self, crd: Value) -> Value {
        // Unlike an apply, a create drops the fields that an older server does not know.
        let crd = match self.try_create(&crd).await {
            Err(ApiError { code: 409, .. }) => self.apply(crd).await,
            answer => must(answer),
        };
        let spec = &crd["spec"];
        let stored = spec["versions"].items().iter().find(|it| it["storage"] == true);
        let api_version = format!("{}/{}", spec["group"].text(), stored.expect("no storage version")["name"].text());
        until(&format!("{} is served", crd.name()), async || {
            self.try_list(&api_version, spec["names"]["kind"].text(), "").await.is_ok()
        })
        .await;
        crd
    }

    /// Every object of a kind, then each one again as it changes or goes. Outlasts a restart of the server.
    pub async fn watch(&self, api_version: &str, kind: &str, namespace: &str) -> BoxStream<'static, Value> {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let resource = ApiResource {
            group: group.into(),
            version: version.into(),
            api_version: api_version.into(),
            kind: kind.into(),
            plural: must(self.plural(api_version, kind).await),
        };
        let objects = match namespace {
            "" => kube::Api::<DynamicObject>::all_with(self.client.clone(), &resource),
            _ => kube::Api::namespaced_with(self.client.clone(), namespace, &resource),
        };
        let types = json!({"apiVersion": api_version, "kind": kind});
        let events = watcher(objects, watcher::Config::default()).default_backoff().touched_objects();
        events.filter_map(move |event| std::future::ready(event.ok().map(|it| json!(it).with(types.clone())))).boxed()
    }
}

fn root(api_version: &str) -> String {
    let prefix = if api_version.contains('/') { "apis" } else { "api" };
    format!("/{prefix}/{api_version}")
}

fn absent_is_none(answer: Answer) -> Answer<Option<Value>> {
    match answer {
        Err(ApiError { code: 404, .. }) => Ok(None),
        other => other.map(Some),
    }
}

fn must<T>(answer: Answer<T>) -> T {
    answer.unwrap_or_else(|error| panic!("{error}"))
}
