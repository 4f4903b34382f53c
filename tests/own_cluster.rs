//! Tests that need a whole control plane to themselves: an empty one, or one that fails.

use lab::stage::resize::Deadlock;
use lab::stage::stale_status::{Refresh, StaleStatus};
use lab::stand_in::{harbor_status, kubelet, postgres_operator};
use lab::{Lab, Plane, PlaneOptions, crds, json, until};

async fn lab(options: PlaneOptions) -> Lab {
    Lab::on(Plane::start(options).await, env!("CARGO_BIN_EXE_unwedge")).await
}

fn api_only() -> PlaneOptions {
    PlaneOptions { api_only: true, ..PlaneOptions::default() }
}

#[tokio::test]
async fn without_the_incident_crd_the_daemon_says_how_to_install_it_and_scan_still_works() {
    let unwedge = lab(api_only()).await.configure(json!({})).await;
    unwedge.account.apply_rbac(unwedge.rbac().await).await;

    for command in ["run", "incidents"] {
        unwedge.cli_as(&unwedge.account.kubeconfig, &[command]).await.fails_with(&["Incident", "unwedge crd"]);
    }
    unwedge.cli_as(&unwedge.account.kubeconfig, &["scan", "-A"]).await.exits(0);
}

#[tokio::test]
async fn outage_shows_in_watch_up_and_readiness_but_not_in_health() {
    let lab = lab(api_only()).await;
    let unwedge = lab.install(json!({})).await;
    let mut daemon = unwedge.run().await;
    let watches = async |up: f64| {
        for resource in ["namespaces", "persistentvolumeclaims"] {
            let reported = async || daemon.metric("unwedge_watch_up", &[("resource", resource)]).await == Some(up);
            until(&format!("the watch of {resource} is reported as {up}"), reported).await;
        }
    };
    watches(1.0).await;

    lab.plane.stop_api_server();
    watches(0.0).await;
    until("it is unready", async || daemon.http("/readyz").await.unwrap().0 == 503).await;
    assert_eq!(daemon.http("/healthz").await.unwrap().0, 200);

    lab.plane.start_api_server().await;
    watches(1.0).await;
    daemon.ready().await;
    until("it leads again", async || daemon.leads().await).await;
}

/// Also the one place where the small CRDs are used even when the real ones are at hand.
#[tokio::test]
async fn default_rules_wake_and_heal_when_their_operators_are_installed_later() {
    let lab = lab(PlaneOptions::default()).await;
    let _kubelet = kubelet::start(&lab).await;
    let unwedge = lab.install(json!({"rules": {"*": {"for": "1s", "settle": "1s"}}})).await;
    let daemon = unwedge.run().await;
    until("the daemon leads", async || daemon.leads().await).await;

    lab.ensure_crd(crds::small(postgres_operator::API_VERSION, "Cluster", "clusters")).await;
    lab.ensure_crd(crds::small(harbor_status::API_VERSION, "HarborCluster", "harborclusters")).await;
    lab.ensure_crd(crds::small(harbor_status::DATABASE_API_VERSION, "postgresql", "postgresqls")).await;
    let namespace = lab.namespace("app", "fix").await;
    let deadlock = Deadlock::stage(&lab, &namespace).await;
    // Apart, since the stand-in takes any new pod beside the operator for its restart.
    let operators = lab.namespace("operators", "").await;
    let stale = StaleStatus::stage(&lab, &namespace, &operators, Refresh::OnEvent).await;

    unwedge.reaches("pvc-resize-deadlock", &deadlock.claim, "Healed").await;
    unwedge.reaches("harbor-database-status-stale", &stale.harbor, "Healed").await;
    deadlock.ends(&lab.api).await;
    stale.ends(&lab.api).await;
    until("the helper is gone", async || lab.helper_pods(&namespace).await.is_empty()).await;
    let refused = unwedge.audit().matching(|it| it.code == 403);
    assert!(refused.is_empty(), "`unwedge rbac` grants too little: {refused:?}");
}
