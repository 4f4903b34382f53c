//! Answers that look like "it is not there", and prove nothing.

use lab::drill::{Drill, Purpose, sprung};
use lab::matrix::for_each;
use lab::proxy::Trap;
use lab::stage::widget::{Action, RULE};
use lab::{Json, json, seconds, until};

use super::drill;

/// The body of a 404 from a gateway that has lost its server.
const GATEWAY: &str = "default backend - 404";

/// How kube-apiserver answers in its first moments, while `/apis` is still incomplete.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Starting {
    /// 404 for a group that it does not know yet, as 1.22 does.
    Old,
    /// The same, and roles come into force only after the first question about its health.
    OldWithoutRoles,
    /// 503 for such a group, while the question about health reaches a replica that is well.
    BehindBalancer,
}

impl Starting {
    const ALL: [Self; 3] = [Self::Old, Self::OldWithoutRoles, Self::BehindBalancer];

    /// Answers in the server's place, and never ends.
    async fn play(self, mut trap: Trap) {
        let mut lacks_roles = self == Self::OldWithoutRoles;
        loop {
            let caught = trap.next().await;
            match (caught.call.path.as_str(), self) {
                ("/apis", _) => caught.answer_text(200, r#"{"kind": "APIGroupList", "groups": []}"#),
                ("/readyz", Self::BehindBalancer) => caught.pass().await,
                ("/readyz", _) if std::mem::take(&mut lacks_roles) => caught.answer(403),
                ("/readyz", _) => caught.answer_text(500, &health("poststarthook/apiservice-registration-controller")),
                (_, Self::BehindBalancer) => caught.answer(503),
                _ => caught.answer_text(404, "404 page not found"),
            }
        }
    }
}

/// The answer of `/readyz`, where the check that fails comes after many that pass.
fn health(failing: &str) -> String {
    format!("{}[-]{failing} failed: reason withheld\nreadyz check failed\n", "[+]poststarthook/other ok\n".repeat(60))
}

/// Never ends.
async fn answer_all(trap: &mut Trap, code: u16, text: &str) {
    loop {
        trap.next().await.answer_text(code, text);
    }
}

fn trap_discovery(drill: &Drill) -> Trap {
    drill
        .proxy
        .trap(|call| call.path == "/readyz" || call.path.starts_with("/apis") && call.path.split('/').count() <= 4)
}

async fn scan_through_proxy(drill: &Drill) -> lab::Outcome {
    let kubeconfig = drill.lab.plane.kubeconfig_for(drill.proxy.url(), &drill.unwedge.account.token);
    drill.unwedge.cli_as(&kubeconfig, &["scan", "-n", drill.scene.namespace(), "-o", "json"]).await
}

#[test]
fn scan_does_not_call_a_starting_server_clear() {
    for_each(Starting::ALL, async |starting| {
        let drill = drill(Action::Patch, json!({})).await;
        tokio::select! {
            () = starting.play(trap_discovery(&drill)) => unreachable!(),
            scan = scan_through_proxy(&drill) => assert_eq!(scan.exits(2).json()["skipped"][0]["cause"], "unreadable"),
        }
    });
}

#[test]
fn hold_is_not_forgotten_while_a_starting_server_lacks_its_kind() {
    for_each(Starting::ALL, async |starting| {
        let drill = drill(Action::Hold, Drill::quick_failover()).await;
        let mut releases = drill.trap_first(Purpose::Release);
        let mut first = drill.spawn();
        let release = sprung(&mut releases).await;
        first.kill();
        drop(release);

        let discovery = trap_discovery(&drill);
        let second = drill.spawn();
        tokio::select! {
            () = starting.play(discovery) => unreachable!(),
            _ = second.logs(&["will try again", "cannot release"]) => {}
        }

        drill.heals().await;
    });
}

#[test]
fn server_that_is_unwell_or_keeps_its_health_to_itself_can_still_lack_a_kind() {
    for_each([(500, health("etcd-readiness")), (403, String::new()), (404, String::new())], async |(code, text)| {
        let rule = Action::Patch.rule().with(json!({"subject": ["Absent.absent.lab.test"]}));
        let drill = Drill::with_rule(crate::lab().await, Action::Patch, &rule, json!({})).await;
        let mut trap = drill.proxy.trap(|call| call.path == "/readyz");
        tokio::select! {
            () = answer_all(&mut trap, code, &text) => unreachable!(),
            scan = scan_through_proxy(&drill) => assert_eq!(scan.exits(0).json()["skipped"][0]["cause"], "noSuchKind"),
        }
    });
}

#[tokio::test]
async fn gateways_404_does_not_lift_the_pause() {
    let drill = drill(Action::Patch, json!({})).await;
    drill.unwedge.cli(&["pause"]).await.exits(0);
    let mut trap = drill.proxy.trap(|call| call.path.ends_with("/configmaps/unwedge-state"));
    let _daemon = drill.spawn();
    // A daemon that cannot read the pause at its start ends there.
    sprung(&mut trap).await.pass().await;
    let is_decided = async || {
        let status = &drill.unwedge.incident(RULE, &drill.scene.widget).await["status"];
        status["code"].is_string() || status["steps"].is_array()
    };
    tokio::select! {
        () = answer_all(&mut trap, 404, GATEWAY) => unreachable!(),
        () = until("the daemon has decided", is_decided) => {}
    }

    assert_eq!(drill.unwedge.incident(RULE, &drill.scene.widget).await["status"]["code"], "Unknown");
    assert!(drill.fix_writes().is_empty());
}

#[test]
fn gateways_404_to_everything_drops_no_release() {
    for_each([Action::Helper, Action::Hold], async |action| {
        let drill = drill(action, json!({})).await;
        let mut releases = drill.trap_first(Purpose::Release);
        let _daemon = drill.spawn();
        let release = sprung(&mut releases).await;

        // The lease and the journal stay within reach, so that a wrong belief would be stored.
        let mut outage = drill.proxy.trap(|call| !call.is_for("leases") && !call.is_for("incidents"));
        release.answer_text(404, GATEWAY);
        let _ = tokio::time::timeout(seconds(4), answer_all(&mut outage, 404, GATEWAY)).await;
        drop(outage);

        drill.heals().await;
    });
}

#[tokio::test]
async fn fix_does_not_take_a_gateways_404_for_an_idle_daemon() {
    let drill = drill(Action::Patch, json!({})).await;
    let mut outage = drill.proxy.trap(|call| call.is_for("incidents") || call.path == "/api");
    let kubeconfig = drill.lab.plane.kubeconfig_for(drill.proxy.url(), &drill.unwedge.account.token);
    let args = ["fix", &drill.scene.subject(), "-n", drill.scene.namespace(), "--yes"];
    tokio::select! {
        () = answer_all(&mut outage, 404, GATEWAY) => unreachable!(),
        fix = drill.unwedge.cli_as(&kubeconfig, &args) => fix.fails_with(&["does not answer as a Kubernetes API server"]),
    }
    assert!(drill.fix_writes().is_empty());
}
