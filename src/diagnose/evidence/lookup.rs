//! Turns a lookup into queries, and reads them.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use futures::{StreamExt, stream};

use super::{Evidence, as_string, explain};
use crate::diagnose::{Query, Reach};
use crate::object::{Json, Kind, Object};
use crate::plan::{Code, Refusal};
use crate::rule::cel::Expression;
use crate::rule::{Let, Lookup, kinds};
use crate::text;

const KINDS_AT_ONCE: usize = 8;
/// Of one kind, in a rule that only explains. A finding needs all of its evidence.
const LARGEST_SAMPLE: usize = 500;

/// The objects that a lookup found, and why some may be lacking.
type Found = (Vec<Object>, Vec<Refusal>);

impl Evidence<'_> {
    pub(super) async fn look_up(&mut self, lookup: &Lookup) -> Result<Json, Refusal> {
        let queries = self.prepare(lookup).await?;
        let found = self.read(lookup, &queries).await?;
        Ok(self.take_in(found))
    }

    /// Makes all lookups now, and those that no other depends on at once. It changes no value, only the waiting.
    pub async fn read_ahead(&mut self) {
        let mut prepared = Vec::new();
        for (name, binding) in &self.rule.lets {
            if let Let::Lookup(lookup) = binding
                && self.unresolved(name).is_some()
                && let Ok(queries) = self.prepare(lookup).await
            {
                prepared.push((name, lookup, queries));
            }
        }
        prepared.retain(|(name, ..)| self.unresolved(name).is_some());
        let answers = join_all(prepared.iter().map(|(_, lookup, queries)| self.read(lookup, queries))).await;
        for ((name, ..), found) in prepared.iter().zip(answers) {
            let value = found.map(|found| self.take_in(found));
            self.bind(name, value);
        }
    }

    /// Its queries, once all that it depends on is resolved.
    async fn prepare(&mut self, lookup: &Lookup) -> Result<Vec<Query>, Refusal> {
        let queries = self.queries(lookup).await?;
        // `where` runs while the pages stream past, and cannot stop to read.
        for name in lookup.filter.iter().flat_map(|filter| &filter.names).filter(|_| !queries.is_empty()) {
            if let Some(binding) = self.unresolved(name) {
                self.resolve(binding).await;
            }
        }
        Ok(queries)
    }

    async fn read(&self, lookup: &Lookup, queries: &[Query]) -> Result<Found, Refusal> {
        let keep = |object: &Object| match &lookup.filter {
            None => Ok(true),
            Some(filter) => self.scope.test(filter, Some(object)).map_err(|mut failure| {
                failure.message += &format!(" (on {})", object.reference());
                explain(&self.resolved, failure)
            }),
        };
        // Nobody may read every kind, and few clusters have no broken one.
        let is_wide = lookup.kinds.iter().any(kinds::is_wildcard);
        let most = if self.rule.stuck.is_none() { LARGEST_SAMPLE } else { usize::MAX };
        let reads = stream::iter(queries).map(async |query| {
            let mut matches = 0;
            let sample = |object: &Object| {
                let is_match = matches <= most && keep(object)?;
                matches += usize::from(is_match);
                Ok(is_match && matches <= most)
            };
            let list = self.reader.sift(query, sample).await;
            let cut =
                || Refusal::unknown(format!("of the {} that match, only {most} were examined", query.kind.plural()));
            (&query.kind, list, (matches > most).then(cut))
        });
        let mut lists = reads.buffered(if is_wide { KINDS_AT_ONCE } else { 1 });
        let (mut found, mut passed_over, mut forbidden) = (Vec::new(), Vec::new(), Vec::new());
        while let Some((kind, list, cut)) = lists.next().await {
            passed_over.extend(cut);
            match list {
                Ok(objects) => found.extend(objects),
                Err(cause) if is_wide && cause.code == Code::Forbidden => forbidden.push(kind.typed()),
                Err(cause) if is_wide => passed_over.push(cause),
                Err(cause) => return Err(cause),
            }
        }
        if !forbidden.is_empty() {
            let kinds = text::shorten(&forbidden.join(", "), 300);
            let cause = format!("it is forbidden to list {}: {kinds}", text::count(forbidden.len(), "kind"));
            passed_over.push(Refusal::new(Code::Forbidden, cause));
        }
        Ok((found, passed_over))
    }

    fn take_in(&mut self, (found, passed_over): Found) -> Json {
        self.passed_over.extend(passed_over);
        found.iter().for_each(|object| self.reader.remember(object));
        found.iter().map(|object| object.json().clone()).collect()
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
        base.labels = self.pairs(&lookup.labels).await?;
        base.fields = self.pairs(&lookup.fields).await?;
        let mut names = BTreeSet::from([None]);
        if let Some(expression) = &lookup.name {
            let given = self.each(expression, None).await?;
            names = given.iter().map(|name| as_string(expression, name).map(Some)).collect::<Result<_, _>>()?;
            names.remove(&Some(String::new()));
        }
        let kinds = self.kinds(lookup, &base.namespace).await?;
        let pairs = kinds.iter().flat_map(|kind| names.iter().map(move |name| (kind, name)));
        Ok(pairs.map(|(kind, name)| Query { kind: kind.clone(), name: name.clone(), ..base.clone() }).collect())
    }

    async fn pairs(&mut self, expression: &Option<Expression>) -> Result<BTreeMap<String, String>, Refusal> {
        let Some(expression) = expression else { return Ok(BTreeMap::new()) };
        let map @ Json::Map(_) = self.value(expression, None).await? else {
            return Err(Refusal::unknown(format!("`{}` must give a map", expression.field)));
        };
        map.fields().iter().map(|(key, value)| Ok((key.clone(), as_string(expression, value)?))).collect()
    }

    async fn kinds(&mut self, lookup: &Lookup, namespace: &str) -> Result<Vec<Kind>, Refusal> {
        let (wildcards, mut found): (Vec<Kind>, Vec<Kind>) = lookup.kinds.iter().cloned().partition(kinds::is_wildcard);
        if let Some(template) = &lookup.computed_kind {
            found.push(Kind::named(self.render(template, None).await?.trim_end_matches('.')));
        }
        if wildcards.is_empty() {
            return Ok(found);
        }
        let known = self.reader.source.kinds().await;
        self.passed_over.extend(known.unread);
        for (kind, reach) in known.served {
            let is_meant = wildcards.iter().any(|wildcard| kinds::covers(wildcard, &kind));
            let is_event = kind.name == "Event" && !kinds::is_custom(&kind);
            if is_meant && !is_event && (namespace.is_empty() || reach == Reach::Namespaced) && !found.contains(&kind) {
                found.push(kind);
            }
        }
        Ok(found)
    }
}
