//! What must be true after any drill, by the API server's audit log and by the final state.

use super::{Drill, is_release};
use crate::stage::widget::{Action, HELD, REPLICAS, Scene};
use crate::{Json, Lab, Request};

/// The default of `limits.attemptsPerObjectPerDay`.
const ATTEMPTS: usize = 3;

impl Drill {
    /// The daemon's writes that landed on the Widget or its target, without releases.
    pub fn fix_writes(&self) -> Vec<Request> {
        let mut changes = self.unwedge.audit().changes_in(self.scene.namespace());
        changes.retain(|it| !is_release(&it.name, &it.body));
        changes
    }

    pub async fn assert_promises_kept(&self) {
        self.assert_promises_kept_for(1).await;
    }

    /// For this many Widgets that share the target.
    pub async fn assert_promises_kept_for(&self, subjects: usize) {
        assert_nothing_left(&self.lab, &self.scene).await;
        let (writes, fixes) = (self.unwedge.audit().writes(), self.fix_writes());
        let planned: &[&str] = match self.scene.action {
            Action::Helper | Action::Delete => &["pods"],
            Action::Patch => &["configmaps"],
            Action::Evict => &["pods/eviction"],
            Action::Hold => &["deployments", "widgets"],
        };

        let allowed = |it: &Request| {
            let consents = it.namespace == self.scene.namespace();
            it.namespace == self.unwedge.namespace
                || consents && (it.resource == "events" || planned.contains(&it.resource.as_str()))
        };
        assert!(writes.iter().all(allowed), "a write outside the plan: {writes:#?}");

        for resource in planned {
            let repeatable = self.scene.action.needs_release() && *resource != "widgets";
            let most = subjects * if repeatable { ATTEMPTS } else { 1 };
            let count = fixes.iter().filter(|it| it.resource == *resource).count();
            assert!(count <= most, "{count} writes to {resource}, of at most {most}: {writes:#?}");
        }

        let received = |it: &Request| it.event["requestReceivedTimestamp"].text().to_owned();
        for fix in &fixes {
            let announces = |it: &Request| {
                it.resource.starts_with("incidents")
                    && it.landed()
                    && received(it) < received(fix)
                    && it.body["status"]["phase"] == "Fixing"
            };
            assert!(writes.iter().any(announces), "{fix:?} was not journalled first: {writes:#?}");
        }
    }
}

/// No helper pod and no hold.
pub async fn assert_nothing_left(lab: &Lab, scene: &Scene) {
    let helpers = lab.helper_pods(scene.namespace()).await;
    // One that is being deleted waits only for a kubelet.
    let left: Vec<&str> =
        helpers.iter().filter(|it| it["metadata"]["deletionTimestamp"].is_null()).map(Json::name).collect();
    assert!(left.is_empty(), "helpers are left: {left:?}");
    let target = lab.api.get(&scene.target).await;
    assert!(target["metadata"]["annotations"][HELD].is_null(), "a hold is left: {target:#}");
    if scene.action == Action::Hold {
        assert_eq!(target["spec"]["replicas"], REPLICAS, "the held Deployment is not restored");
    }
}
