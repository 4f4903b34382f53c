//! Which objects `fix` is to work on, and under which rules.

use std::rc::Rc;

use jiff::Timestamp;

use super::Fix;
use crate::cli::{Context, Error};
use crate::diagnose::{Evidence, Finding, Omission, Reader, Survey};
use crate::engine::Engine;
use crate::object::Object;
use crate::rule::Rule;

pub async fn find(fix: &Fix, context: &Context, engine: &Engine) -> Result<Vec<Finding>, Error> {
    let settings = &engine.settings;
    let rules: Vec<&Rc<Rule>> = match &fix.rule {
        Some(name) => vec![
            settings
                .finding_rule(name)
                .ok_or_else(|| format!("no rule {name:?} is enabled; `unwedge rules` lists them"))?,
        ],
        None => settings.finding_rules().collect(),
    };
    if !fix.all {
        let object = context.object(&engine.cluster, &fix.object).await?;
        return Ok(findings_of(&object, &rules, engine).await);
    }
    let namespace = context.namespace(&engine.cluster.api);
    let survey = Survey { source: &engine.cluster, settings, namespace, cluster_scoped: true, now: Timestamp::now() };
    let report = survey.run(&rules).await;
    match report.skipped.into_iter().find(|skipped| skipped.cause == Omission::Unreadable) {
        Some(skipped) => Err(skipped.reason.into()),
        None => Ok(report.findings),
    }
}

/// Of several findings about one object, the first that has a fix is enough.
async fn findings_of(object: &Object, rules: &[&Rc<Rule>], engine: &Engine) -> Vec<Finding> {
    let mut findings = Vec::new();
    for rule in rules.iter().filter(|rule| rule.subject.contains(&object.kind())) {
        let mut evidence = Evidence::new(rule, object.clone(), Reader::new(&engine.cluster), Timestamp::now());
        match evidence.finding(&engine.settings).await {
            Some(finding) if finding.plan.is_some() => return vec![finding],
            other => findings.extend(other),
        }
    }
    findings
}
