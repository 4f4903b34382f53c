//! Operator Lifecycle Manager: the failed unpack Job of a Subscription is deleted, and no other.

use lab::stand_in::StandIn;
use lab::{Api, ApiError, Json, Value, crds, json, object};

use crate::{Scene, condition, job};

const OLM: &str = "operators.coreos.com/v1alpha1";

fn unpack_job(namespace: &str, package: &str) -> Value {
    job(namespace, package).with(json!({
        "metadata": {"labels": {"operatorframework.io/bundle-unpack-ref": package}},
        "spec": {"template": {"spec": {"initContainers": [{"name": "pull", "image": format!("lab.test/{package}-bundle")}]}}},
    }))
}

/// Unpacks a bundle again only once its failed Job is gone.
async fn catalog_operator(api: Api, job: Value) -> Result<(), ApiError> {
    if api.try_get(&job).await?.is_none() {
        api.try_patch_status(&object(OLM, "Subscription", job.namespace(), job.name()), json!({"conditions": []}))
            .await?;
    }
    Ok(())
}

#[tokio::test]
async fn failed_unpack_job_of_the_package_is_deleted() {
    let scene = Scene::new("olm-unpack-dead", json!({})).await;
    scene.lab.ensure_crd(crds::small(OLM, "Subscription", "subscriptions")).await;
    let subscribe = async |namespace| {
        let spec = json!({"spec": {"name": "etcd", "source": "community", "sourceNamespace": namespace}});
        let status = condition("BundleUnpackFailed", "True", "BundleUnpackFailed", "");
        scene.create(object(OLM, "Subscription", namespace, "etcd").with(spec), status).await
    };
    let failed = [(&scene.stuck, "etcd"), (&scene.stuck, "kafka"), (&scene.alike, "kafka")];
    futures::future::join_all(failed.map(|(namespace, package)| scene.fail(unpack_job(namespace, package)))).await;
    scene.lab.ensure_crd(crds::small(OLM, "CatalogSource", "catalogsources")).await;
    let owned_by = |owner: &Value| json!({"metadata": {"ownerReferences": owner.as_owner()}});
    let catalog = scene.api.apply(object(OLM, "CatalogSource", &scene.stuck, "community")).await;
    let bundle = scene.api.apply(object("v1", "ConfigMap", &scene.stuck, "etcd").with(owned_by(&catalog))).await;
    scene.api.patch(&unpack_job(&scene.stuck, "etcd"), owned_by(&bundle)).await;
    scene.api.apply(unpack_job(&scene.alike, "etcd")).await;
    subscribe(&scene.alike).await;
    let subscription = subscribe(&scene.stuck).await;
    let _operator = StandIn::on_change(&scene.api, &[("batch/v1", "Job")], &scene.stuck, catalog_operator).await;
    let _daemon = scene.unwedge.run().await;

    scene.heals_once_approved(&subscription).await;

    assert_eq!(scene.changes(), ["delete jobs/etcd"]);
    scene.assert_look_alikes_left_alone().await;
}
