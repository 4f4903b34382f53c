//! The graph as a tree for people, in which objects that wait alike share a line.

use std::collections::{BTreeSet, HashMap};

use super::graph::{Graph, Id, Link, START};
use crate::diagnose::Node;
use crate::text;

const NAMES_SHOWN: usize = 3;

pub struct Line<'g> {
    /// The line of those who wait for these; `None` for the first line.
    pub parent: Option<usize>,
    pub nodes: Vec<&'g Node>,
    /// The first one's reason.
    pub because: &'g str,
    pub ending: Ending,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    None,
    RootCause,
    /// An earlier line has these nodes.
    Repeats(usize),
    /// As `Repeats`, of a line on the way here.
    Deadlock(usize),
}

struct Writer<'g> {
    graph: &'g Graph,
    roots: BTreeSet<Id>,
    shapes: HashMap<Id, String>,
    shown: HashMap<Id, usize>,
    lines: Vec<Line<'g>>,
}

pub fn lines(graph: &Graph) -> Vec<Line<'_>> {
    let roots = graph.roots().into_iter().collect::<BTreeSet<_>>().difference(&graph.deadlocked()).copied().collect();
    let mut writer = Writer { graph, roots, shapes: HashMap::new(), shown: HashMap::new(), lines: Vec::new() };
    writer.write(None, &[START], "");
    writer.lines
}

/// "pod/web-1", or "50 pods (web-1, web-2, web-3, ...)".
pub fn label(nodes: &[&Node], namespace: &str) -> String {
    let objects: Vec<_> = nodes.iter().filter_map(|node| node.object()).collect();
    let [first, _, ..] = objects.as_slice() else {
        return nodes.first().map(|node| node.seen_from(namespace)).unwrap_or_default();
    };
    let names = objects.iter().take(NAMES_SHOWN).map(|object| match object.namespace.as_str() {
        own if own.is_empty() || own == namespace => object.name.clone(),
        other => format!("{other}/{}", object.name),
    });
    let names = text::join(names.chain((objects.len() > NAMES_SHOWN).then(|| "...".into())), ", ");
    let missing = if matches!(nodes.first(), Some(Node::Missing(_))) { "missing " } else { "" };
    let noun = crate::object::Kind::named(&first.kind().short()).plural();
    format!("{} {missing}{noun} ({names})", objects.len())
}

/// Names, counts and times differ between objects that wait for the same reason.
fn gist(because: &str, name: &str) -> String {
    let because = if name.is_empty() { because.to_owned() } else { because.replace(name, "") };
    text::join(because.split_whitespace().filter(|word| !word.contains(|letter: char| letter.is_ascii_digit())), " ")
}

impl<'g> Writer<'g> {
    fn write(&mut self, parent: Option<usize>, group: &[Id], because: &'g str) {
        let (graph, number) = (self.graph, self.lines.len());
        let earlier: Option<Vec<usize>> = group.iter().map(|id| self.shown.get(id).copied()).collect();
        let mut way = std::iter::successors(parent, |line| self.lines[*line].parent);
        let ending = match earlier.as_deref() {
            Some(earlier @ [first, ..]) => {
                way.find(|line| earlier.contains(line)).map_or(Ending::Repeats(*first), Ending::Deadlock)
            }
            _ if group.iter().any(|id| self.roots.contains(id)) => Ending::RootCause,
            _ => Ending::None,
        };
        self.lines.push(Line { parent, nodes: group.iter().map(|id| graph.node(*id)).collect(), because, ending });
        if earlier.is_some() {
            return;
        }
        let mut groups: Vec<(String, &'g Link, Vec<Id>)> = Vec::new();
        for &id in group {
            self.shown.entry(id).or_insert(number);
        }
        for (id, link) in group.iter().flat_map(|id| graph.links(*id).iter().map(move |link| (*id, link))) {
            let likeness = self.likeness(id, link);
            match groups.iter_mut().find(|(known, ..)| *known == likeness) {
                Some((_, _, members)) if members.contains(&link.to) => {}
                Some((_, _, members)) => members.push(link.to),
                None => groups.push((likeness, link, vec![link.to])),
            }
        }
        for (_, first, members) in groups {
            self.write(Some(number), &members, &first.because);
        }
    }

    /// Equal for links that can share a line.
    fn likeness(&mut self, from: Id, link: &Link) -> String {
        let name = |id| self.graph.node(id).object().map_or("", |object| &object.name);
        let reason = gist(&gist(&link.because, name(link.to)), name(from));
        let what = match self.graph.node(link.to) {
            Node::Object(object) => object.kind().to_string(),
            Node::Missing(object) => format!("missing {}", object.kind()),
            Node::Thing(text) => text.clone(),
        };
        format!("{what} {reason} {}", self.shape(link.to))
    }

    /// Equal for nodes whose chains are alike and end in the same objects.
    fn shape(&mut self, id: Id) -> String {
        if let Some(known) = self.shapes.get(&id) {
            return known.clone();
        }
        // What a cycle meets when it comes back here.
        self.shapes.insert(id, id.to_string());
        let graph = self.graph;
        let mut parts = BTreeSet::new();
        for link in graph.links(id) {
            let end = graph.node(link.to).object().filter(|_| graph.links(link.to).is_empty());
            parts.insert(format!("{} {end:?}", self.likeness(id, link)));
        }
        let shape = text::digest(&text::join(parts, "\n"), 32);
        self.shapes.insert(id, shape.clone());
        shape
    }
}
