//! A scan in words.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::cli::screen::{self, BAD, COMMAND, GOOD, PLAIN, WARY};
use crate::cli::{Exit, explain};
use crate::diagnose::{Omission, Report, State};
use crate::text::{self, count};

pub fn print(report: &Report, now: Timestamp, place: &str, unread: &[String]) {
    for finding in &report.findings {
        explain::finding(finding, now);
        if let Some(plan) = &finding.plan {
            explain::plan(plan);
            if plan.refused.is_none() {
                screen::field("", COMMAND, &format!("unwedge fix {}", finding.object.as_arguments()));
            }
        }
        screen::field("cause", PLAIN, &finding.advice);
        screen::line("");
    }
    let states =
        [(State::Stuck, "stuck"), (State::Young, "too young to call stuck"), (State::Unconfirmed, "unconfirmed")];
    let tallies = states.iter().filter_map(|(state, word)| {
        let number = report.findings.iter().filter(|finding| finding.state == *state).count();
        (number > 0).then(|| format!("{number} {word}"))
    });
    let verdict = match (super::exit(report, unread), text::join(tallies, ", ")) {
        (Exit::Yes, tally) if tally.is_empty() => (GOOD, "Nothing is stuck.".into()),
        (_, tally) if tally.is_empty() => (WARY, "Nothing found, but not all could be read.".into()),
        (exit, tally) => (if exit == Exit::No { BAD } else { WARY }, format!("{tally}.")),
    };
    let checked =
        format!(" Checked {} with {} in {place}.", count(report.objects, "object"), count(report.rules.len(), "rule"));
    screen::styled(&[(verdict.0, &verdict.1), (PLAIN, &checked)]);
    omissions(report, unread);
}

fn omissions(report: &Report, unread: &[String]) {
    let of = |cause| report.skipped.iter().filter(move |skipped| skipped.cause == cause);
    let rules = |cause| of(cause).map(|skipped| &skipped.rule).collect::<BTreeSet<_>>().len();
    for reason in of(Omission::Unreadable).map(|skipped| &skipped.reason).collect::<BTreeSet<_>>() {
        let rules = of(Omission::Unreadable).filter(|skipped| skipped.reason == *reason).map(|skipped| &skipped.rule);
        screen::styled(&[(WARY, "Could not check "), (PLAIN, &format!("{}: {reason}", text::join(rules, ", ")))]);
    }
    for problem in unread {
        screen::styled(&[(WARY, "Could not read "), (PLAIN, problem)]);
    }
    let remarks = [
        (rules(Omission::NoSuchKind), "rule", "for kinds that are not here"),
        (rules(Omission::ClusterScoped), "rule", "for cluster-scoped kinds (-A includes them)"),
        (report.ignored, "suspect", "that an annotation says to ignore"),
    ];
    let remarks = remarks
        .iter()
        .filter(|(number, ..)| *number > 0)
        .map(|(number, noun, rest)| format!("{} {rest}", count(*number, noun)));
    match text::join(remarks, "; ") {
        none if none.is_empty() => {}
        remarks => screen::line(&format!("Left out: {remarks}.")),
    }
}
