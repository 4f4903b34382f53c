//! A first guess at what shows that an object is stuck.

use serde_json::{Value, json};

use crate::object::{Json, Object};

/// Conditions with one of these in their type are bad when they are true.
const BAD_WHEN_TRUE: &[&str] = &["Fail", "Error", "Stall", "Degraded", "Pending", "Pressure", "Unavailable", "Blocked"];
/// Conditions that are rightly false on a healthy object.
const NEUTRAL: &[&str] = &["Reconciling", "Progressing", "Paused", "Suspended", "Issuing"];

pub struct Symptom {
    /// How the summary goes on after "The KIND".
    pub words: String,
    pub suspect: String,
    pub since: Option<String>,
    /// A merge patch that makes the object a healthy look-alike.
    pub cure: Value,
}

pub fn guess(object: &Object) -> Symptom {
    deleting(object)
        .or_else(|| condition(object))
        .or_else(|| unobserved(object))
        .or_else(|| phase(object))
        .unwrap_or_else(|| Symptom {
            words: "is stuck".into(),
            suspect: "!self.isDeleting() && self.metadata.name == ".to_owned() + &literal(object.name()),
            since: None,
            cure: json!({"metadata": {"deletionTimestamp": "2000-01-01T00:00:00Z"}}),
        })
}

fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'"))
}

fn deleting(object: &Object) -> Option<Symptom> {
    object.is_deleting().then(|| Symptom {
        words: "is deleted, but does not go".into(),
        suspect: "self.isDeleting()".into(),
        since: Some("self.metadata.deletionTimestamp".into()),
        cure: json!({"metadata": {"deletionTimestamp": null}}),
    })
}

fn condition(object: &Object) -> Option<Symptom> {
    let is_bad = |condition: &&Json| match (condition.get("type").text(), condition.get("status").text()) {
        ("", _) | (_, "") => false,
        (name, status) if BAD_WHEN_TRUE.iter().any(|word| name.contains(word)) => status == "True",
        (name, status) => status != "True" && !NEUTRAL.contains(&name),
    };
    let conditions = object.at("status.conditions").items().iter().filter(is_bad);
    // One that gives a reason says most, and `Ready` only sums up the others.
    let bad = conditions.min_by_key(|it| (it.get("reason").is_null(), it.get("type").text() == "Ready"))?;
    let [name, status, reason] = ["type", "status", "reason"].map(|key| bad.get(key).text());
    let it = format!("self.condition({})", literal(name));
    let mut suspect = format!("!self.isDeleting() &&\n{it}.status == {}", literal(status));
    if !reason.is_empty() {
        suspect += &format!(" &&\n{it}.reason == {}", literal(reason));
    }
    Some(Symptom {
        words: format!("stays at {name}={status}"),
        suspect,
        since: Some(format!("{it}.lastTransitionTime")),
        cure: json!({"status": {"conditions": [{"type": name, "status": if status == "True" { "False" } else { "True" }}]}}),
    })
}

fn unobserved(object: &Object) -> Option<Symptom> {
    let generation = object.at("metadata.generation").integer()?;
    (object.at("status.observedGeneration").integer()? < generation).then(|| Symptom {
        words: "has a change that its controller has not seen".into(),
        suspect: "has(self.status) && has(self.status.observedGeneration) &&\n\
            self.status.observedGeneration < self.metadata.generation"
            .into(),
        since: None,
        cure: json!({"status": {"observedGeneration": generation}}),
    })
}

fn phase(object: &Object) -> Option<Symptom> {
    let is_word = |key: &str| key.chars().all(|letter| letter.is_ascii_alphabetic());
    let fields = object.get("status").fields().iter().filter(|(key, value)| is_word(key) && !value.text().is_empty());
    let (key, value) = ["phase", "state", "status"]
        .iter()
        .find_map(|end| fields.clone().find(|(key, _)| key.to_lowercase().ends_with(end)))?;
    Some(Symptom {
        words: format!("stays in the {key} {}", value.text()),
        suspect: format!("!self.isDeleting() && self.?status.{key}.orValue('') == {}", literal(value.text())),
        since: None,
        cure: json!({"status": {key: if value.text() == "Ready" { "Other" } else { "Ready" }}}),
    })
}
