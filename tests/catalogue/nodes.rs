//! Nodes that only one test's pods land on, and a stand-in for a CSI driver's attacher.

use lab::stand_in::{StandIn, kubelet};
use lab::{Json, Value, json, object};

use crate::scene::Scene;

const POOL: &str = "lab.test/pool";

impl Scene {
    pub async fn add_node(&self, suffix: &str) -> Value {
        let pool = self.lab.prefix.trim_end_matches('-');
        let node = object("v1", "Node", "", &format!("{pool}-{suffix}")).with(json!({
            "metadata": {
                "labels": {POOL: pool},
                "annotations": {"volumes.kubernetes.io/controller-managed-attach-detach": "true"},
            },
            "spec": {"taints": [{"key": POOL, "effect": "NoSchedule"}]},
        }));
        kubelet::add_node(&self.api, node.clone()).await;
        node
    }

    /// For a pod or a template: it goes to this test's own nodes.
    pub fn on_own_nodes(&self) -> Value {
        let pool = self.lab.prefix.trim_end_matches('-');
        json!({"spec": {"nodeSelector": {POOL: pool}, "tolerations": [{"key": POOL, "operator": "Exists"}]}})
    }

    pub async fn cordon(&self, node: &Value) {
        self.api.patch(node, json!({"spec": {"unschedulable": true}})).await;
    }

    /// Attaches what the real controller asks for on this test's nodes. It cannot detach from a node that is gone.
    pub async fn attacher(&self) -> StandIn {
        let prefix = self.lab.prefix.clone();
        StandIn::on_change(&self.api, &[("storage.k8s.io/v1", "VolumeAttachment")], "", move |api, attachment| {
            let node = object("v1", "Node", "", attachment["spec"]["nodeName"].text());
            let ours = node.name().starts_with(&prefix);
            async move {
                if !ours || api.try_get(&node).await?.is_none() || api.try_get(&attachment).await?.is_none() {
                    return Ok(());
                }
                if attachment["metadata"]["deletionTimestamp"].is_string() {
                    api.try_patch(&attachment, json!({"metadata": {"finalizers": null}})).await?;
                } else if attachment["status"]["attached"] != true {
                    api.try_patch(&attachment, json!({"metadata": {"finalizers": ["lab.test/attacher"]}})).await?;
                    api.try_patch_status(&attachment, json!({"attached": true})).await?;
                }
                Ok(())
            }
        })
        .await
    }

    /// Waits until the real controller counts a volume as attached to the node.
    pub async fn has_a_volume(&self, node: &Value) {
        self.api.wait_for(node, "has a volume", |it| it["status"]["volumesAttached"].is_array()).await;
    }
}
