//! `scan`: one look at everything, live or from files.

mod report;

use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;

use jiff::Timestamp;
use serde_json::json;

use super::context::missing_namespace;
use super::progress::Progress;
use super::{Context, Exit, Outcome, screen};
use crate::config::Settings;
use crate::diagnose::{Omission, Query, Reach, Report, Source, State, Survey};
use crate::dump::Dump;
use crate::object::ObjectRef;
use crate::plan::Refusal;
use crate::why::Inquiry;

#[derive(clap::Args)]
pub struct Scan {
    /// Read saved objects in place of a cluster: a file, a folder, an archive, or - for stdin
    #[arg(short, long = "filename", alias = "file", value_name = "PATH", num_args = 1..)]
    files: Vec<PathBuf>,
    /// The time that ages count to, like 2026-01-31T12:00:00Z [default: now, or when the files were saved]
    #[arg(long, value_name = "TIME")]
    now: Option<Timestamp>,
}

impl Scan {
    pub async fn run(self, context: &Context) -> Outcome {
        let settings = context.settings_with_waits()?;
        if self.files.is_empty() { self.live(context, &settings).await } else { self.saved(context, &settings).await }
    }

    async fn live(self, context: &Context, settings: &Settings) -> Outcome {
        let cluster = context.connect(&settings.config).await?;
        let namespace = context.namespace(&cluster.api);
        if let Some(missing) = missing_namespace(&cluster, namespace).await {
            return Err(missing.into());
        }
        let now = self.now.unwrap_or_else(Timestamp::now);
        let survey = Survey { source: &cluster, settings, namespace, cluster_scoped: namespace.is_empty(), now };
        let place = if namespace.is_empty() { "the cluster".into() } else { format!("namespace {namespace}") };
        let received = cluster.api.received.clone();
        let progress = Progress::show(move || format!("Scanning: {} MB read", received.load(Relaxed) / 1_000_000));
        finish(context, &survey, &place, &[], progress).await
    }

    async fn saved(self, context: &Context, settings: &Settings) -> Outcome {
        let reading = Progress::show(|| "Reading the files".into());
        let dump = Dump::read(&self.files)?;
        drop(reading);
        let namespace = context.named_namespace().unwrap_or_default();
        if !namespace.is_empty() && dump.unread.is_empty() && !holds_namespace(&dump, namespace).await {
            return Err(format!(
                "the files hold nothing in namespace {namespace:?}; name another with -n, or leave -n out"
            )
            .into());
        }
        let now = self.now.or(dump.taken).unwrap_or_else(Timestamp::now);
        let survey = Survey { source: &dump, settings, namespace, cluster_scoped: namespace.is_empty(), now };
        let place = format!("{}, as of {now:.0}", crate::text::count(dump.files, "file"));
        finish(context, &survey, &place, &dump.unread, Progress::show(|| "Checking their objects".into())).await
    }
}

async fn holds_namespace(source: &dyn Source, namespace: &str) -> bool {
    let mut found = matches!(source.get(&ObjectRef::core("Namespace", "", namespace)).await, Ok(Some(_)));
    for (kind, _) in source.kinds().await.served.into_iter().filter(|(_, reach)| *reach == Reach::Namespaced) {
        // The error only ends the read at the first object.
        let mut first = |_| Err(Refusal::unknown(""));
        found = found || source.read(&Query::all(kind, namespace), &mut first).await.is_err();
    }
    found
}

async fn finish(context: &Context, survey: &Survey<'_>, place: &str, unread: &[String], progress: Progress) -> Outcome {
    let report = survey.run(&survey.settings.finding_rules().collect::<Vec<_>>()).await;
    let inquiry = Inquiry::new(survey.source, survey.settings, survey.now);
    let overview = inquiry.overview(&report.findings, survey.namespace).await;
    drop(progress);
    report.warnings.iter().for_each(|warning| screen::warning(warning));
    let mut data = json!(report);
    data["groups"] = json!(overview.groups);
    data["unexplained"] = json!(overview.unexplained);
    if !unread.is_empty() {
        data["unread"] = json!(unread);
    }
    if !context.print_data(&data)? {
        report::print(&report, &overview, survey.now, place, unread);
    }
    Ok(exit(&report, unread))
}

/// Never a false all-clear.
fn exit(report: &Report, unread: &[String]) -> Exit {
    let has = |state| report.findings.iter().any(|finding| finding.state == state);
    if has(State::Stuck) {
        return Exit::No;
    }
    let is_blind = report.skipped.iter().any(|skipped| skipped.cause == Omission::Unreadable);
    if is_blind || has(State::Unconfirmed) || !unread.is_empty() { Exit::Incomplete } else { Exit::Yes }
}
