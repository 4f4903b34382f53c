//! Files, as people save them, as a `Source`.

use std::io::Read;
use std::path::{Path, PathBuf};

use futures::future::LocalBoxFuture;
use jiff::Timestamp;

use crate::diagnose::{Query, Reach, Snapshot, Source, Visit};
use crate::object::{self, Json, Kind, Object};
use crate::plan::Refusal;
use crate::text;

#[derive(Default)]
pub struct Dump {
    objects: Snapshot,
    /// When it was taken: its newest status or creation timestamp.
    pub taken: Option<Timestamp>,
    /// One "file:line: cause" for each input that was broken or refused.
    pub unread: Vec<String>,
    /// How many files held an object or a list.
    pub files: usize,
}

impl Dump {
    /// "-" is standard input.
    pub fn read(paths: &[PathBuf]) -> Result<Dump, String> {
        let mut dump = Self::default();
        for path in paths {
            let files = if path == Path::new("-") {
                vec![path.clone()]
            } else {
                text::file::below(path, &["yaml", "yml", "json"])?
            };
            for file in files {
                match documents(&file) {
                    Ok(documents) => {
                        let held = documents.iter().filter(|document| dump.add(document)).count();
                        dump.files += usize::from(held > 0);
                    }
                    Err(cause) => dump.unread.push(cause),
                }
            }
        }
        if dump.files == 0 {
            dump.unread.push("the input holds no Kubernetes objects; save them with `kubectl get -o yaml`".into());
            return Err(dump.unread.join("\n"));
        }
        Ok(dump)
    }

    /// Whether it was an object or a list.
    fn add(&mut self, document: &Json) -> bool {
        if let Json::List(_) = document.get("items") {
            document.get("items").items().iter().for_each(|item| _ = self.add(item));
            return true;
        }
        let Some(object) = Object::new(document.clone()) else { return false };
        let changes = object.at("status.conditions").items().iter().map(|it| it.get("lastTransitionTime"));
        let times = changes.chain([object.at("metadata.creationTimestamp")]).filter_map(object::timestamp);
        self.taken = self.taken.max(times.max());
        self.objects.insert(object);
        true
    }
}

fn documents(file: &Path) -> Result<Vec<Json>, String> {
    let content = if file == Path::new("-") {
        let mut bytes = Vec::new();
        std::io::stdin().read_to_end(&mut bytes).map_err(|error| format!("stdin: {error}"))?;
        text::file::decode(bytes)?
    } else {
        text::file::read(file)?
    };
    text::yaml::documents(&file.display().to_string(), &content)
}

impl Source for Dump {
    fn read<'a>(&'a self, query: &'a Query, visit: Visit<'a>) -> LocalBoxFuture<'a, Result<(), Refusal>> {
        self.objects.read(query, visit)
    }

    fn presence<'a>(&'a self, kind: &'a Kind) -> LocalBoxFuture<'a, Result<Option<Reach>, Refusal>> {
        self.objects.presence(kind)
    }
}
