//! `patch`, `touch` and `hold`: JSON Patches that land only on the version that was read.

use serde_json::{Value, json};

use crate::cluster::api::JSON_PATCH;
use crate::cluster::{Api, Cluster, Failure};
use crate::incident::gate::{Order, Permit, Release};
use crate::object::{Object, Path};
use crate::plan::held::{self, Held};
use crate::plan::{Change, Operation, Refusal, json_patch};

/// A hold's target is often busy, and its release should not wait for a quiet moment.
const RELEASE_TRIES: usize = 5;

pub async fn apply(api: &Api, path: &str, order: &Permit<Order>, target: &Object) -> Result<(), Failure> {
    let annotations = match &order.write.operation {
        Operation::Touch { annotations } => {
            annotations.iter().map(|key| (key.as_str(), Some(order.started.to_string()))).collect()
        }
        Operation::Hold { changes, .. } => {
            let held = Held {
                holder: order.holder.clone(),
                token: order.token.clone(),
                deadline: order.deadline,
                uid: target.uid().into(),
                changes: changes.clone(),
            };
            vec![(held::ANNOTATION, Some(json!(held).to_string()))]
        }
        _ => Vec::new(),
    };
    send(api, path, target, order.write.changes().to_vec(), annotations).await
}

/// Restores each field that still holds our value.
pub async fn end_hold(cluster: &Cluster, release: &Permit<Release>) -> Result<(), Refusal> {
    let write = &release.write;
    let mut tries = 0;
    loop {
        tries += 1;
        let Some(target) = cluster.get(&write.target).await?.filter(|target| target.answers(&write.target)) else {
            return Ok(());
        };
        let held = Held::on(&target);
        if held.as_ref().is_some_and(|held| held.token != release.token) {
            return Ok(());
        }
        let reversals = write.reversals(&target);
        if held.is_none() && reversals.is_empty() {
            return Ok(());
        }
        match send(
            &cluster.api,
            &cluster.path(&write.target).await?,
            &target,
            reversals,
            vec![(held::ANNOTATION, None)],
        )
        .await
        {
            Err(failure) if failure.is(409) && tries < RELEASE_TRIES => {}
            outcome => return Ok(outcome?),
        }
    }
}

async fn send(
    api: &Api,
    path: &str,
    target: &Object,
    mut changes: Vec<Change>,
    annotations: Vec<(&str, Option<String>)>,
) -> Result<(), Failure> {
    let invalid = |cause| Failure::new(Some(422), cause);
    for (key, value) in annotations {
        changes.push(Change::set(target, Path::annotation(key), value.map(Value::from)).map_err(invalid)?);
    }
    // A stale version gets 409, and no other object of this name can have this version.
    let mut operations = vec![json!({"op": "replace", "path": "/metadata/resourceVersion", "value": target.version()})];
    operations.extend(json_patch(target, &changes).map_err(invalid)?);
    match api.patch(path, JSON_PATCH, &operations.into()).await {
        // A patch that no longer applies is refused before its version is compared.
        Err(failure) if failure.is(422) && has_changed(api, path, target).await => {
            Err(Failure::new(Some(409), failure.message))
        }
        answer => answer.map(drop),
    }
}

async fn has_changed(api: &Api, path: &str, target: &Object) -> bool {
    !api.get(path).await.is_ok_and(|now| now.at("metadata.resourceVersion").text() == target.version())
}
