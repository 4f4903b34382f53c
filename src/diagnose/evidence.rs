//! Evaluates a rule's expressions for one subject, and reads each piece of evidence when it is first needed.

use std::collections::HashMap;

use jiff::Timestamp;

use super::{Query, Reader};
use crate::object::{Json, Object};
use crate::plan::Refusal;
use crate::rule::cel::{self, Expression, Failure, Scope};
use crate::rule::template::{Part, Template};
use crate::rule::{Let, Lookup, Rule};
use crate::text;

/// An Incident must stay small, whatever a message in the cluster holds.
const LONGEST_TEXT: usize = 2000;

pub struct Evidence<'a> {
    pub rule: &'a Rule,
    pub subject: Object,
    pub reader: Reader<'a>,
    pub now: Timestamp,
    scope: Scope,
    resolved: HashMap<&'a str, Result<Json, Refusal>>,
}

impl<'a> Evidence<'a> {
    pub fn new(rule: &'a Rule, subject: Object, mut reader: Reader<'a>, now: Timestamp) -> Self {
        reader.remember(&subject);
        let scope = rule.scope(&subject, now);
        let mut evidence = Self { rule, subject, reader, now, scope, resolved: HashMap::new() };
        if let Some(track) = &rule.track {
            let seen_once = evidence.scope.evaluate(track, None).ok().map(|value| (value, 0));
            evidence.set_history(seen_once);
        }
        evidence
    }

    /// The values that `track` has had, oldest first, each with its age in seconds.
    pub fn set_history(&mut self, values: impl IntoIterator<Item = (Json, i64)>) {
        let entry = |(value, age): (Json, i64)| Json::from_iter([("value", value), ("age", age.into())]);
        self.scope.bind("history", &values.into_iter().map(entry).collect());
    }

    pub async fn value(&mut self, expression: &Expression, it: Option<&Json>) -> Result<Json, Refusal> {
        loop {
            let failure = match self.scope.evaluate(expression, it) {
                Ok(value) => return Ok(value),
                Err(failure) => failure,
            };
            match failure.wanted.iter().find_map(|name| self.unresolved(name)) {
                Some(binding) => self.resolve(binding).await,
                None => return Err(explain(&self.resolved, failure)),
            }
        }
    }

    pub async fn test(&mut self, expression: &Expression, it: Option<&Json>) -> Result<bool, Refusal> {
        cel::truth(expression, &self.value(expression, it).await?).map_err(Refusal::unknown)
    }

    /// An absent condition holds.
    pub async fn holds(&mut self, condition: &Option<Expression>, it: Option<&Json>) -> Result<bool, Refusal> {
        match condition {
            Some(condition) => self.test(condition, it).await,
            None => Ok(true),
        }
    }

    /// The elements of a list, or the one value.
    pub async fn each(&mut self, expression: &Expression, it: Option<&Json>) -> Result<Vec<Json>, Refusal> {
        Ok(match self.value(expression, it).await? {
            list @ Json::List(_) => list.items().to_vec(),
            Json::Null => Vec::new(),
            one => vec![one],
        })
    }

    pub async fn string(&mut self, expression: &Expression, it: Option<&Json>) -> Result<String, Refusal> {
        as_string(expression, &self.value(expression, it).await?)
    }

    pub async fn render(&mut self, template: &Template, it: Option<&Json>) -> Result<String, Refusal> {
        let mut rendered = String::new();
        for part in &template.0 {
            match part {
                Part::Text(text) => rendered += text,
                Part::Value(expression) => {
                    let values = self.each(expression, it).await?;
                    rendered +=
                        &text::shorten(&text::join(values.iter().map(|value| self.show(value)), ", "), LONGEST_TEXT);
                }
            }
        }
        Ok(rendered)
    }

    fn show(&self, value: &Json) -> String {
        match (value, Object::new(value.clone())) {
            (Json::String(text), _) => text.to_string(),
            (_, Some(object)) => object.reference().seen_from(self.subject.namespace()),
            _ if value.weight() > LONGEST_TEXT => "(a large value)".into(),
            _ => value.to_string(),
        }
    }

    /// The evidence that was read or computed so far, in the rule's order.
    pub fn gathered(&self) -> impl Iterator<Item = (&str, String)> {
        self.rule.lets.iter().filter_map(|(name, _)| {
            let shown = match self.resolved.get(name.as_str())? {
                Ok(list @ Json::List(_)) => {
                    format!("[{}]", text::join(list.items().iter().map(|item| self.show(item)), ", "))
                }
                Ok(text @ Json::String(_)) => text.to_string(),
                Ok(value) => self.show(value),
                Err(cause) => format!("unknown: {cause}"),
            };
            Some((name.as_str(), shown))
        })
    }

    fn unresolved(&self, name: &str) -> Option<&'a (String, Let)> {
        self.rule.lets.iter().find(|(known, _)| known == name && !self.resolved.contains_key(name))
    }

    /// What fails stays unbound, so only an expression that depends on it fails too.
    async fn resolve(&mut self, (name, binding): &'a (String, Let)) {
        let value = match binding {
            Let::Value(expression) => Box::pin(self.value(expression, None)).await,
            Let::Lookup(lookup) => Box::pin(self.look_up(lookup)).await,
        };
        if let Ok(value) = &value {
            self.scope.bind(name, value);
        }
        self.resolved.insert(name, value);
    }

    async fn look_up(&mut self, lookup: &Lookup) -> Result<Json, Refusal> {
        let queries = self.queries(lookup).await?;
        // `where` runs while the pages stream past, and cannot stop to read.
        for name in lookup.filter.iter().flat_map(|filter| &filter.names).filter(|_| !queries.is_empty()) {
            if let Some(binding) = self.unresolved(name) {
                self.resolve(binding).await;
            }
        }
        let mut found = Vec::new();
        for query in queries {
            let keep = |object: &Object| match &lookup.filter {
                None => Ok(true),
                Some(filter) => self.scope.test(filter, Some(object)).map_err(|mut failure| {
                    failure.message += &format!(" (on {})", object.reference());
                    explain(&self.resolved, failure)
                }),
            };
            found.extend(self.reader.list(&query, keep).await?);
        }
        Ok(found.iter().map(|object| object.json().clone()).collect())
    }

    async fn queries(&mut self, lookup: &Lookup) -> Result<Vec<Query>, Refusal> {
        let mut base = Query { optional: lookup.optional, ..Query::default() };
        match &lookup.namespace {
            Some(expression) => base.namespace = self.string(expression, None).await?,
            None if lookup.all_namespaces => {}
            None => base.namespace = self.subject.namespace().into(),
        }
        // An empty value from an object must not widen the read to the whole cluster.
        if lookup.namespace.is_some() && base.namespace.is_empty() {
            return Ok(Vec::new());
        }
        if let Some(expression) = &lookup.labels {
            let labels @ Json::Map(_) = self.value(expression, None).await? else {
                return Err(Refusal::unknown(format!("`{}` must give a map", expression.field)));
            };
            for (key, value) in labels.fields() {
                base.labels.insert(key.clone(), as_string(expression, value)?);
            }
        }
        let mut names = std::collections::BTreeSet::from([None]);
        if let Some(expression) = &lookup.name {
            let given = self.each(expression, None).await?;
            names = given.iter().map(|name| as_string(expression, name).map(Some)).collect::<Result<_, _>>()?;
            names.remove(&Some(String::new()));
        }
        let pairs = lookup.kinds.iter().flat_map(|kind| names.iter().map(move |name| (kind, name)));
        Ok(pairs.map(|(kind, name)| Query { kind: kind.clone(), name: name.clone(), ..base.clone() }).collect())
    }
}

fn as_string(expression: &Expression, value: &Json) -> Result<String, Refusal> {
    match value {
        Json::String(text) => Ok(text.to_string()),
        _ => Err(Refusal::unknown(format!("`{}` must give a string", expression.field))),
    }
}

/// The failure of the evidence that an expression needed, if that is why it failed.
fn explain(resolved: &HashMap<&str, Result<Json, Refusal>>, failure: Failure) -> Refusal {
    let cause = failure.wanted.iter().find_map(|name| resolved.get(name.as_str())?.clone().err());
    cause.unwrap_or_else(|| Refusal::unknown(failure.message))
}
