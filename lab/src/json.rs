//! Kubernetes objects as plain JSON: making them and reading them.

use serde_json::{Value, json};

/// The least that names an object; `namespace` is empty for a cluster-scoped one.
pub fn object(api_version: &str, kind: &str, namespace: &str, name: &str) -> Value {
    let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}});
    if !namespace.is_empty() {
        object["metadata"]["namespace"] = namespace.into();
    }
    object
}

pub fn yaml(text: &str) -> Value {
    yaml_documents(text).into_iter().next().expect("the YAML holds no document")
}

pub fn yaml_documents(text: &str) -> Vec<Value> {
    serde_saphyr::from_multiple(text).unwrap_or_else(|error| panic!("bad YAML: {error}"))
}

/// Reads that give an empty answer where a field is absent.
pub trait Json {
    fn text(&self) -> &str;
    fn items(&self) -> &[Value];
    fn name(&self) -> &str;
    fn namespace(&self) -> &str;
    /// The entry of `status.conditions` with this type, or null.
    fn condition(&self, kind: &str) -> &Value;
    /// An `ownerReferences` list that makes this object the controller.
    fn as_owner(&self) -> Value;
    /// This value with `patch` merged in, as a JSON merge patch would.
    fn with(self, patch: Value) -> Value;
}

impl Json for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn name(&self) -> &str {
        self["metadata"]["name"].text()
    }

    fn namespace(&self) -> &str {
        self["metadata"]["namespace"].text()
    }

    fn condition(&self, kind: &str) -> &Value {
        let conditions = self["status"]["conditions"].items();
        conditions.iter().find(|it| it["type"] == kind).unwrap_or(&Value::Null)
    }

    fn as_owner(&self) -> Value {
        json!([{
            "apiVersion": self["apiVersion"], "kind": self["kind"], "name": self.name(),
            "uid": self["metadata"]["uid"], "controller": true,
        }])
    }

    fn with(self, patch: Value) -> Value {
        let Value::Object(changes) = patch else {
            return patch;
        };
        let mut fields = match self {
            Value::Object(fields) => fields,
            _ => Default::default(),
        };
        for (key, change) in changes {
            let old = fields.remove(&key).unwrap_or_default();
            if !change.is_null() {
                fields.insert(key, old.with(change));
            }
        }
        fields.into()
    }
}
