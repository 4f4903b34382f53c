//! Objects in memory as a `Source`.

use std::collections::{BTreeMap, BTreeSet};
use std::future::ready;

use futures::future::LocalBoxFuture;

use super::{Kinds, Query, Reach, Source, Visit};
use crate::object::{Kind, Object};
use crate::plan::Refusal;

#[derive(Default)]
pub struct Snapshot {
    /// By namespace and name.
    kinds: BTreeMap<Kind, BTreeMap<(String, String), Object>>,
    /// Whether a kind that it lacks is known to be empty. Files cannot tell; a test can.
    pub complete: bool,
    pub unreadable: BTreeSet<Kind>,
}

impl Snapshot {
    /// An empty typed list shows that a kind was asked for.
    pub fn declare(&mut self, kind: Kind) {
        self.kinds.entry(kind).or_default();
    }

    /// Of two copies, the one with the later resourceVersion stays.
    pub fn insert(&mut self, object: Object) {
        let version = |object: &Object| object.version().parse::<u64>().unwrap_or(0);
        let objects = self.kinds.entry(object.kind()).or_default();
        let key = (object.namespace().to_owned(), object.name().to_owned());
        if objects.get(&key).is_none_or(|known| version(known) <= version(&object)) {
            objects.insert(key, Object::view(object.detached()));
        }
    }

    pub fn len(&self) -> usize {
        self.kinds.values().map(BTreeMap::len).sum()
    }

    fn visit(&self, query: &Query, visit: Visit) -> Result<(), Refusal> {
        if self.unreadable.contains(&query.kind) {
            return Err(Refusal::unknown(format!("{} cannot be read", query.kind.plural())));
        }
        let Some(objects) = self.kinds.get(&query.kind) else {
            if self.complete || query.optional {
                return Ok(());
            }
            return Err(Refusal::unknown(format!(
                "the files hold no {}; add `kubectl get {} -o yaml`",
                query.kind.name,
                query.kind.typed()
            )));
        };
        let namespace = if reach(objects) == Reach::Cluster { "" } else { &query.namespace };
        let first = (namespace.to_owned(), query.name.clone().unwrap_or_default());
        let in_range = |((found, name), _): &(&(String, String), &Object)| match &query.name {
            Some(wanted) => found == namespace && name == wanted,
            None => namespace.is_empty() || found == namespace,
        };
        for (_, stored) in objects.range(first..).take_while(in_range) {
            // A copy, so that what a rule reads of it is not kept.
            let object = Object::view(stored.detached());
            if query.labels.iter().all(|(key, value)| object.label(key) == Some(value)) {
                visit(object)?;
            }
        }
        Ok(())
    }
}

fn reach(objects: &BTreeMap<(String, String), Object>) -> Reach {
    match objects.last_key_value() {
        Some(((namespace, _), _)) if namespace.is_empty() => Reach::Cluster,
        _ => Reach::Namespaced,
    }
}

impl Source for Snapshot {
    fn read<'a>(&'a self, query: &'a Query, visit: Visit<'a>) -> LocalBoxFuture<'a, Result<(), Refusal>> {
        Box::pin(ready(self.visit(query, visit)))
    }

    fn presence<'a>(&'a self, kind: &'a Kind) -> LocalBoxFuture<'a, Result<Option<Reach>, Refusal>> {
        Box::pin(ready(Ok(self.kinds.get(kind).map(reach))))
    }

    fn kinds(&self) -> LocalBoxFuture<'_, Kinds> {
        let served = self.kinds.iter().map(|(kind, objects)| (kind.clone(), reach(objects))).collect();
        Box::pin(ready(Kinds { served, unread: Vec::new() }))
    }
}
