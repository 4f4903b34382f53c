//! Cuts an object down to what a rule's test needs, and to what is safe to commit.
//!
//! A password can stand under any key of a spec, so text is kept there only under keys that are known to be harmless.

use serde_json::{Map, Value};

use crate::object::{Json, Object};
use crate::text;

const METADATA: &[&str] = &["name", "namespace", "generation", "creationTimestamp", "deletionTimestamp", "finalizers"];
/// Keys that end so hold no secret.
const HARMLESS: &[&str] =
    &["name", "namespace", "kind", "apiversion", "type", "mode", "policy", "strategy", "storage", "size", "version"];
/// Whatever is below a key that has one of these in it goes, and so does a text that has one.
const SECRET: &[&str] = &[
    "passw",
    "passphrase",
    "pwd",
    "secret",
    "token",
    "credential",
    "private",
    "apikey",
    "api_key",
    "accesskey",
    "bearer",
];
/// They hold what users hand to programs.
const FREE_FORM: &[&str] =
    &["env", "args", "command", "data", "value", "values", "parameters", "annotations", "key", "pin"];
const DEEPEST: usize = 6;
const MOST_ITEMS: usize = 5;
const LONGEST_TEXT: usize = 300;

pub fn object(object: &Object) -> Value {
    let whole = |json: &Json| json.to_value().unwrap_or_default();
    let pick = |json: &Json, keys: &[&str]| -> Map<String, Value> {
        keys.iter().filter(|key| !json.get(key).is_null()).map(|key| (key.to_string(), whole(json.get(key)))).collect()
    };
    let mut metadata = pick(object.get("metadata"), METADATA);
    let owners = object.at("metadata.ownerReferences").items().iter();
    let owners: Vec<Value> = owners.map(|owner| pick(owner, &["apiVersion", "kind", "name"]).into()).collect();
    metadata.extend((!owners.is_empty()).then(|| ("ownerReferences".into(), owners.into())));
    metadata.extend(field("labels", object.at("metadata.labels"), true, 1));

    let mut trimmed = pick(object, &["apiVersion", "kind"]);
    trimmed.insert("metadata".into(), metadata.into());
    trimmed.extend(field("spec", object.get("spec"), false, 1));
    trimmed.extend(field("status", object.get("status"), true, 1));
    trimmed.into()
}

/// `None` if nothing is left of it. With `any_text`, text is kept unless it looks like a secret.
fn field(key: &str, json: &Json, any_text: bool, depth: usize) -> Option<(String, Value)> {
    let lower = key.to_lowercase();
    if depth > DEEPEST || looks_secret(key) || FREE_FORM.contains(&lower.as_str()) {
        return None;
    }
    let value: Value = match json {
        Json::Map(_) => {
            let fields = json.fields().iter().filter_map(|(key, json)| field(key, json, any_text, depth + 1));
            Some(fields.collect::<Map<_, _>>()).filter(|fields| !fields.is_empty())?.into()
        }
        Json::List(_) => {
            let items = json.items().iter().take(if key == "conditions" { usize::MAX } else { MOST_ITEMS });
            let items = items.filter_map(|item| Some(field(key, item, any_text, depth + 1)?.1));
            Some(items.collect::<Vec<_>>()).filter(|items| !items.is_empty())?.into()
        }
        // A reason such as SecretMissing is one word of the operator's own.
        Json::String(text) if ["reason", "type"].contains(&key) && text.chars().all(char::is_alphabetic) => {
            text[..].into()
        }
        Json::String(text) if looks_secret(text) => return None,
        Json::String(_) if !any_text && !HARMLESS.iter().any(|end| lower.ends_with(end)) => return None,
        Json::Null => return None,
        _ => json.to_value().ok()?,
    };
    Some((key.into(), value))
}

fn looks_secret(text: &str) -> bool {
    let lower = text.to_lowercase();
    let is_random = |word: &str| word.len() >= 20 && word.contains(|letter: char| letter.is_ascii_digit());
    text.len() > LONGEST_TEXT
        || text::printable(text) != text
        || SECRET.iter().any(|word| lower.contains(word))
        || (text.contains(':') && text.contains('@'))
        || (text.contains("://") && text.contains('?'))
        || text.split(|letter: char| !letter.is_ascii_alphanumeric()).any(is_random)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn no_place_for_a_password_survives() {
        let stuck = json!({"apiVersion": "x.io/v1", "kind": "Db", "data": {"a": "hunter2"},
            "metadata": {"name": "db", "annotations": {"a": "hunter2"}, "labels": {"app": "db", "token": "hunter2"}},
            "spec": {"replicas": 2, "className": "fast", "dsn": "hunter2", "password": {"name": "hunter2"}, "pin": 2,
                "containers": [{"name": "c", "args": ["hunter2"], "env": [{"name": "A", "value": "hunter2"}]}]},
            "status": {"url": "postgres://me:hunter2@db", "hook": "https://a/b?x=hunter2", "id": "hunter2hunter2hunter2",
                "conditions": [{"type": "Ready", "reason": "SecretMissing", "message": "bad password hunter2"}]}});
        let left = json!({"apiVersion": "x.io/v1", "kind": "Db", "metadata": {"name": "db", "labels": {"app": "db"}},
            "spec": {"replicas": 2, "className": "fast", "containers": [{"name": "c"}]},
            "status": {"conditions": [{"type": "Ready", "reason": "SecretMissing"}]}});
        assert_eq!(object(&Object::from_value(&stuck)), left);
    }
}
