//! The fields that people and controllers write in an object, and who wrote each last.

use std::fmt::Write;

use crate::object::Json;

const MOST_FIELDS: usize = 2048;
const DEEPEST: usize = 24;

#[derive(Clone, Copy)]
enum Step<'a> {
    Key(&'a str),
    /// An element of a list, which has a name.
    Named(&'a Json),
}

/// The way from an object to one of its fields.
pub struct Trail<'a>(Vec<Step<'a>>);

/// Calls `visit` with each field outside the status and the server's own bookkeeping.
/// A list is one field, unless its elements have names.
pub fn walk<'a>(object: &'a Json, mut visit: impl FnMut(&Trail<'a>, &'a Json)) {
    let mut left = MOST_FIELDS;
    for key in ["labels", "annotations", "finalizers", "ownerReferences"] {
        Trail(vec![Step::Key("metadata"), Step::Key(key)]).descend(
            object.get("metadata").get(key),
            &mut left,
            &mut visit,
        );
    }
    for (key, value) in object.fields() {
        if !["apiVersion", "kind", "metadata", "status"].contains(&key.as_str()) {
            Trail(vec![Step::Key(key)]).descend(value, &mut left, &mut visit);
        }
    }
}

fn has_distinct_names(items: &[Json]) -> bool {
    let mut names = std::collections::HashSet::new();
    items.iter().map(|item| item.get("name").text()).all(|name| !name.is_empty() && names.insert(name))
}

impl<'a> Trail<'a> {
    fn descend(&mut self, value: &'a Json, left: &mut usize, visit: &mut impl FnMut(&Self, &'a Json)) {
        let has_parts = self.0.len() < DEEPEST;
        let parts: Vec<(Step, &Json)> = match value {
            _ if *left == 0 => return,
            Json::Null => return,
            Json::Map(_) if has_parts => value.fields().iter().map(|(key, part)| (Step::Key(key), part)).collect(),
            Json::List(_) if has_parts && has_distinct_names(value.items()) => {
                value.items().iter().map(|item| (Step::Named(item), item)).collect()
            }
            _ => {
                *left -= 1;
                return visit(self, value);
            }
        };
        for (step, part) in parts {
            self.0.push(step);
            self.descend(part, left, visit);
            self.0.pop();
        }
    }

    /// As a rule would write it: `spec.containers[name="app"].image`.
    pub fn path(&self) -> String {
        let is_plain = |key: &str| key.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter));
        let mut path = String::new();
        for step in &self.0 {
            let _ = match step {
                Step::Key(key) if is_plain(key) => write!(path, "{}{key}", if path.is_empty() { "" } else { "." }),
                Step::Key(key) => write!(path, "[{}]", Json::from(*key)),
                Step::Named(item) => write!(path, "[name={}]", item.get("name")),
            };
        }
        path
    }

    /// The entry of `managedFields` that owns this field. One that owns a whole map or list
    /// looks like one that has lost all that was in it, so the closest owner counts, then the latest.
    pub fn writer(&self, object: &'a Json) -> Option<&'a Json> {
        let owners = managers(object).filter_map(|entry| Some((self.reach(entry.get("fieldsV1"))?, entry)));
        owners.max_by_key(|(reach, entry)| (*reach, entry.get("time").text())).map(|(_, entry)| entry)
    }

    /// How many of the steps a set of fields spells out, if it holds this field or one around it.
    fn reach(&self, mut set: &Json) -> Option<usize> {
        for (depth, step) in self.0.iter().enumerate() {
            if set.fields().is_empty() {
                return (depth > 0).then_some(depth);
            }
            set = match step {
                Step::Key(key) => set.fields().get(&format!("f:{key}"))?,
                Step::Named(item) => set.fields().iter().find(|(key, _)| names_item(key, item))?.1,
            };
        }
        Some(self.0.len())
    }
}

/// Whether a key such as `k:{"containerPort":80,"protocol":"TCP"}` means this element.
fn names_item(key: &str, item: &Json) -> bool {
    let keys = key.strip_prefix("k:").and_then(|keys| Json::parse(keys.to_owned()).ok());
    keys.is_some_and(|keys| keys.fields().iter().all(|(key, value)| item.get(key) == value))
}

/// The entries of `managedFields`, without those of the status.
pub fn managers(object: &Json) -> impl Iterator<Item = &Json> {
    object.at("metadata.managedFields").items().iter().filter(|entry| entry.get("subresource").text() != "status")
}
