//! `why`: what an object waits for, down to the root cause.

#[cfg(test)]
mod incidents;
mod mermaid;
pub(super) mod subject;
mod tree;

use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Context, Error, Exit, Format, Outcome, screen};
use crate::config::Settings;
use crate::dump::Dump;
use crate::why::{Explanation, Inquiry};
use subject::Subject;
pub use tree::summary;

#[derive(clap::Args)]
pub struct Why {
    /// The object, as kubectl takes it
    #[arg(value_name = "KIND/NAME", required = true, num_args = 1..=2)]
    object: Vec<String>,
    /// Read saved objects in place of a cluster: a file, a folder, an archive, or - for stdin
    #[arg(short, long = "filename", alias = "file", value_name = "PATH")]
    files: Vec<PathBuf>,
}

impl Why {
    pub async fn run(self, context: &Context) -> Outcome {
        let settings = context.settings_with_waits()?;
        let explanation = if self.files.is_empty() {
            let cluster = context.connect(&settings.config).await?;
            let subject = subject::live(context, &cluster, &self.object).await?;
            explain(&Inquiry::new(&cluster, &settings, Timestamp::now()), subject).await?
        } else {
            let dump = Dump::read(&self.files)?;
            let explained =
                explain_saved(&dump, &settings, context.named_namespace().unwrap_or_default(), &self.object);
            explained.await.inspect_err(|_| dump.unread.iter().for_each(|problem| screen::warning(problem)))?
        };
        if context.output == Format::Mermaid {
            screen::document(&mermaid::graph(&explanation));
            explanation.unknown.iter().for_each(|cause| screen::warning(cause));
        } else if !context.print_data(&data(&explanation))? {
            tree::print(&explanation);
        }
        Ok(exit(&explanation))
    }
}

/// Never a false all-clear.
fn exit(explanation: &Explanation) -> Exit {
    match explanation.is_waiting() {
        true => Exit::No,
        false if explanation.is_blind => Exit::Incomplete,
        false => Exit::Yes,
    }
}

async fn explain_saved(
    dump: &Dump,
    settings: &Settings,
    namespace: &str,
    words: &[String],
) -> Result<Explanation, Error> {
    let inquiry = Inquiry::new(dump, settings, dump.taken.unwrap_or_else(Timestamp::now));
    let mut explanation = explain(&inquiry, subject::saved(dump, namespace, words).await?).await?;
    explanation.is_blind |= !dump.unread.is_empty();
    explanation.unknown.extend(dump.unread.iter().cloned());
    Ok(explanation)
}

async fn explain(inquiry: &Inquiry<'_>, subject: Subject) -> Result<Explanation, Error> {
    match subject {
        Subject::Found(object) => Ok(inquiry.explain(&object).await),
        Subject::Absent(wanted, error) => inquiry.explain_absence(&wanted).await.ok_or(error),
    }
}

fn data(explanation: &Explanation) -> Value {
    json!({
        "object": explanation.object.without_uid(),
        "waiting": explanation.is_waiting(),
        "deadlock": explanation.is_deadlock(),
        "rootCauses": explanation.root_causes(),
        "waits": explanation.waits(),
        "warnings": explanation.warnings(),
        "findings": explanation.findings,
        "unknown": explanation.unknown,
    })
}
