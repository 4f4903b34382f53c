//! The object that `KIND/NAME` means, in a cluster or in files.

use crate::cli::context::kind_and_name;
use crate::cli::{Context, Error};
use crate::cluster::Cluster;
use crate::diagnose::{Query, Reach, Reader, Source};
use crate::object::{Kind, Object, ObjectRef};
use crate::text;

pub enum Subject {
    Found(Object),
    /// With the error to give, unless something explains why it does not exist.
    Absent(ObjectRef, Error),
}

pub async fn live(context: &Context, cluster: &Cluster, words: &[String]) -> Result<Subject, Error> {
    let error = match context.object(cluster, words).await {
        Ok(object) => return Ok(Subject::Found(object)),
        Err(error) => error,
    };
    let (word, name) = kind_and_name(words)?;
    let pod = ObjectRef::core("Pod", context.namespace(&cluster.api), name);
    if Kind::built_in_called(word) == Some(pod.kind()) && cluster.get(&pod).await == Ok(None) {
        return Ok(Subject::Absent(pod, error));
    }
    Err(error)
}

/// With no `namespace`, the name must be in one only.
pub async fn saved(source: &dyn Source, namespace: &str, words: &[String]) -> Result<Subject, Error> {
    let (word, name) = kind_and_name(words)?;
    let kinds = kinds_called(source, word).await;
    let mut found = Vec::new();
    for kind in &kinds {
        let query = Query { optional: true, name: Some(name.into()), ..Query::all(kind.clone(), namespace) };
        found.extend(Reader::new(source).list(&query, |_| Ok(true)).await?);
    }
    match (found.as_slice(), kinds.first()) {
        ([only], _) => Ok(Subject::Found(only.clone())),
        ([], None) => Err(format!("the files hold no kind {word:?}; add `kubectl get {word} -o yaml`").into()),
        ([], Some(kind)) => {
            let is_namespaced = source.presence(kind).await != Ok(Some(Reach::Cluster));
            let wanted = ObjectRef::core(&kind.name, if is_namespaced { namespace } else { "" }, name);
            let error = format!("the files hold no {wanted}; check the name and -n").into();
            if kind.is("Pod") && source.presence(kind).await?.is_some() {
                Ok(Subject::Absent(wanted, error))
            } else {
                Err(error)
            }
        }
        (several, _) => {
            let choices = text::join(several.iter().take(5).map(|it| it.reference().as_arguments()), ", or ");
            Err(format!("{word}/{name} is in the files more than once; write {choices}").into())
        }
    }
}

/// A custom kind also answers to the names in its CRD, where the files hold that.
async fn kinds_called(source: &dyn Source, word: &str) -> Vec<Kind> {
    if let Some(kind) = Kind::built_in_called(word) {
        return vec![kind];
    }
    let mut kinds: Vec<Kind> = source.kinds().await.served.into_iter().map(|(kind, _)| kind).collect();
    kinds.retain(|kind| kind.answers_to(word, &[&kind.plural()]));
    if kinds.is_empty() {
        let crds = Query::all(Kind::named("CustomResourceDefinition.apiextensions.k8s.io"), "");
        let mut consider = |crd: Object| {
            let (names, group) = (crd.at("spec.names"), crd.at("spec.group").text());
            let aliases = names.get("shortNames").items().iter().chain([names.get("plural")]);
            let aliases: Vec<&str> = aliases.map(|alias| alias.text()).collect();
            kinds.extend(Some(Kind::new(names.get("kind").text(), group)).filter(|it| it.answers_to(word, &aliases)));
            Ok(())
        };
        let _ = source.read(&crds, &mut consider).await;
    }
    kinds
}
