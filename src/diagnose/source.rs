//! Where objects come from: a cluster, files, or a rule's test.

use std::collections::BTreeMap;

use futures::future::LocalBoxFuture;

use crate::object::{Kind, Object, ObjectRef};
use crate::plan::Refusal;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Query {
    pub kind: Kind,
    /// Empty for every namespace. A cluster-scoped kind ignores it.
    pub namespace: String,
    pub name: Option<String>,
    pub labels: BTreeMap<String, String>,
    /// Field selectors. They only narrow a read: a source may ignore them, and `Reader` checks them again.
    pub fields: BTreeMap<String, String>,
    /// Files that hold no object of the kind count as proof that there is none.
    pub optional: bool,
}

impl Query {
    pub fn all(kind: Kind, namespace: &str) -> Self {
        Self { kind, namespace: namespace.into(), ..Self::default() }
    }

    pub fn has_fields(&self, object: &Object) -> bool {
        self.fields.iter().all(|(path, value)| object.at(path).text() == value)
    }

    pub fn one(object: &ObjectRef) -> Self {
        Self { name: Some(object.name.clone()), ..Self::all(object.kind(), &object.namespace) }
    }
}

pub type Visit<'a> = &'a mut dyn FnMut(Object) -> Result<(), Refusal>;

pub trait Source {
    /// Hands each match to `visit` and keeps none. After an error, what was visited proves nothing.
    fn read<'a>(&'a self, query: &'a Query, visit: Visit<'a>) -> LocalBoxFuture<'a, Result<(), Refusal>>;

    /// `None` where the source is known to have no such kind.
    fn presence<'a>(&'a self, kind: &'a Kind) -> LocalBoxFuture<'a, Result<Option<Reach>, Refusal>>;

    /// Every kind that it stores.
    fn kinds(&self) -> LocalBoxFuture<'_, Kinds>;
}

#[derive(Clone, Debug, Default)]
pub struct Kinds {
    pub served: Vec<(Kind, Reach)>,
    /// Why some may be lacking.
    pub unread: Vec<Refusal>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    Namespaced,
    Cluster,
}

impl dyn Source + '_ {
    /// The object of that name, whatever its uid.
    pub async fn get(&self, object: &ObjectRef) -> Result<Option<Object>, Refusal> {
        let mut found = None;
        let mut keep = |object| {
            found = Some(object);
            Ok(())
        };
        self.read(&Query::one(object), &mut keep).await?;
        Ok(found)
    }
}
