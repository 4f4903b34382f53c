//! Who waits for whom.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use serde::{Deserialize, Serialize};

use super::Evidence;
use crate::object::{Json, Object, ObjectRef};
use crate::plan::Refusal;
use crate::rule;

/// More than a person reads, and few enough for an Incident.
const MOST_WAITS: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Node {
    Object(ObjectRef),
    /// An object that is known by name and does not exist.
    Missing(ObjectRef),
    /// Something that is no API object, or has no name yet: "a pod".
    Thing(String),
}

impl Node {
    pub fn seen_from(&self, namespace: &str) -> String {
        match self {
            Self::Object(object) => object.seen_from(namespace),
            Self::Missing(object) => format!("{} (missing)", object.seen_from(namespace)),
            Self::Thing(text) => text.clone(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wait {
    pub who: Node,
    #[serde(rename = "for")]
    pub awaited: Node,
    pub because: String,
}

/// The last wait that lies on a cycle, if there is one: a deadlock.
pub fn closing_wait(waits: &[Wait]) -> Option<usize> {
    let mut graph = DiGraph::<(), ()>::new();
    let mut nodes = std::collections::HashMap::new();
    let mut edges = Vec::new();
    for wait in waits {
        let [from, to] =
            [&wait.who, &wait.awaited].map(|node| *nodes.entry(node).or_insert_with(|| graph.add_node(())));
        graph.add_edge(from, to, ());
        edges.push((from, to));
    }
    let groups = kosaraju_scc(&graph);
    edges.iter().rposition(|(from, to)| groups.iter().any(|group| group.contains(from) && group.contains(to)))
}

impl Evidence<'_> {
    /// The waits that could be worked out, and why others could not.
    pub async fn waits(&mut self) -> (Vec<Wait>, Vec<Refusal>) {
        let (mut waits, mut unread) = (Vec::new(), Vec::new());
        for wait in &self.rule.waits {
            if let Err(cause) = self.add_waits(wait, &mut waits).await
                && !unread.contains(&cause)
            {
                unread.push(cause);
            }
        }
        (waits, unread)
    }

    /// As `waits`, cut to what is worth storing and showing.
    pub async fn main_waits(&mut self) -> (Vec<Wait>, Vec<Refusal>) {
        let (mut waits, unread) = self.waits().await;
        waits.truncate(MOST_WAITS);
        (waits, unread)
    }

    async fn add_waits(&mut self, wait: &rule::Wait, waits: &mut Vec<Wait>) -> Result<(), Refusal> {
        let items = match &wait.each {
            Some(each) => self.each(each, None).await?.into_iter().map(Some).collect(),
            None => vec![None],
        };
        for it in items {
            let it = it.as_ref();
            if !self.holds(&wait.when, it).await? {
                continue;
            }
            let (waiting, awaited) = (self.nodes(&wait.who, it).await?, self.nodes(&wait.awaited, it).await?);
            if waiting.is_empty() || awaited.is_empty() {
                continue;
            }
            let because = self.render(&wait.because, it).await?;
            for who in waiting {
                waits.extend(awaited.iter().map(|awaited| Wait {
                    who: who.clone(),
                    awaited: awaited.clone(),
                    because: because.clone(),
                }));
            }
        }
        Ok(())
    }

    async fn nodes(&mut self, node: &rule::Node, it: Option<&Json>) -> Result<Vec<Node>, Refusal> {
        match node {
            rule::Node::Objects(expression) => {
                let as_node = |value| match Object::new(value) {
                    Some(object) => Ok(Node::Object(object.reference())),
                    None => Err(Refusal::unknown(format!(
                        "`{}` must give objects; for anything else write {{missing: ...}}",
                        expression.field
                    ))),
                };
                self.each(expression, it).await?.into_iter().map(as_node).collect()
            }
            rule::Node::Missing { name, kind: None, .. } => Ok(vec![Node::Thing(self.render(name, it).await?)]),
            rule::Node::Missing { name, kind: Some(kind), namespace } => {
                let namespace = match namespace {
                    Some(namespace) => self.string(namespace, it).await?,
                    None => self.subject.namespace().into(),
                };
                let mut object = ObjectRef::core(&kind.name, &namespace, &self.render(name, it).await?);
                if !kind.group.is_empty() {
                    object.api_version = format!("{}/v1", kind.group);
                }
                Ok(vec![Node::Missing(object)])
            }
        }
    }
}
