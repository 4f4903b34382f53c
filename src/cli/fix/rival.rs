//! What a person's fix must know about the daemon and the namespace, and may not be allowed to read.

use std::collections::BTreeSet;

use super::Job;
use crate::cluster::{Incidents, lease, switches};
use crate::engine::Engine;
use crate::incident::Incident;
use crate::object::ObjectRef;
use crate::plan::{Code, Refusal};

/// A sentence for each check that the person's rights do not allow.
pub async fn blind_spots(engine: &Engine, jobs: &[Job<'_>]) -> Result<Vec<String>, Refusal> {
    let (api, home) = (&engine.cluster.api, &engine.namespace);
    let mut sentences = Vec::new();
    let targets = jobs
        .iter()
        .filter_map(|job| job.finding.plan.as_ref())
        .flat_map(|plan| &plan.writes)
        .map(|write| &write.target);
    let namespaces: BTreeSet<&str> =
        targets.chain(jobs.iter().map(|job| &job.finding.object)).map(|object| object.namespace.as_str()).collect();
    for namespace in namespaces.into_iter().filter(|name| !name.is_empty()) {
        if engine
            .cluster
            .get(&ObjectRef::core("Namespace", "", namespace))
            .await
            .is_err_and(|cause| cause.code == Code::Forbidden)
        {
            sentences
                .push(format!("you may not read namespace {namespace}, so it is not known whether it has opted out"));
        }
    }
    if switches::read(api, home).await.is_err_and(|failure| failure.is(403)) {
        sentences.push(format!(
            "you may not read the switch in namespace {home}, so it is not known whether unwedge is paused"
        ));
    }
    if let Some(job) = jobs.first() {
        match Incidents::stored(api, home).fetch(&Incident::name_for(&job.finding.rule, &job.finding.object)).await {
            Err(failure) if failure.is(403) => {
                sentences.push(format!("you may not read the Incidents in namespace {home}, so it is not known whether the daemon is at work on this"));
            }
            read => drop(read?),
        }
    }
    Ok(sentences)
}

/// Refuses while a daemon is in the middle of a step on this object, under any rule.
pub async fn is_absent(engine: &Engine, object: &ObjectRef) -> Result<(), Refusal> {
    let (api, home) = (&engine.cluster.api, &engine.namespace);
    let stored = Incidents::stored(api, home);
    for rule in engine
        .settings
        .all_rules()
        .map(|it| &it.rule)
        .filter(|rule| rule.stuck.is_some() && rule.subject.contains(&object.kind()))
    {
        let incident = match stored.fetch(&Incident::name_for(&rule.name, object)).await {
            Err(failure) if failure.is(403) => return Ok(()),
            read => read?,
        };
        let Some(incident) = incident else { continue };
        let Some(attempt) = incident.running() else { continue };
        // A daemon that died in mid-step must not stand in a person's way for ever.
        let is_dead =
            matches!(lease::read(api, home).await, Ok(lease) if lease.as_ref().is_none_or(|lease| !lease.is_current()));
        if !is_dead || jiff::Timestamp::now() < attempt.deadline {
            let reason = format!(
                "the daemon is already fixing it, until {:.0} at most; follow it with `unwedge incidents {}`",
                attempt.deadline,
                incident.name()
            );
            return Err(Refusal::new(Code::Busy, reason));
        }
    }
    Ok(())
}
