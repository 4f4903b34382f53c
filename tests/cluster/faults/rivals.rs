//! More than one actor: two replicas, `fix` beside the daemon, and two subjects with one target.

use lab::drill::{Drill, Purpose, sprung};
use lab::matrix::for_each;
use lab::proxy::Proxy;
use lab::stage::widget::Action;
use lab::{Process, Value, json, seconds, stays, until};

use super::drill;

/// A second replica, behind a proxy of its own that shows what it sends.
async fn standby(drill: &Drill) -> (Process, Proxy) {
    let proxy = Proxy::start(&drill.lab.plane).await;
    let mut replica = drill.unwedge.spawn_via(proxy.url(), &[]);
    replica.ready().await;
    (replica, proxy)
}

/// What went through `proxy` to an Incident or to the user's objects.
fn acts(drill: &Drill, proxy: &Proxy) -> Vec<String> {
    let purpose_of = drill.purposes();
    let calls = proxy.calls().into_iter();
    let acts = calls.filter(|it| matches!(purpose_of(it), Purpose::Journal | Purpose::Fix | Purpose::Release));
    acts.map(|it| it.to_string()).collect()
}

#[test]
fn of_two_replicas_only_the_leader_writes() {
    for_each(Action::ALL, async |action| {
        let drill = drill(action, json!({})).await;
        let (_first, (_second, proxy)) = (drill.spawn(), standby(&drill).await);
        drill.heals().await;
        let (first, second) = (acts(&drill, &drill.proxy), acts(&drill, &proxy));
        assert!(first.is_empty() != second.is_empty(), "{first:#?} and {second:#?}");
    });
}

#[test]
fn standby_finishes_what_a_killed_leader_began() {
    for_each(Action::ALL, async |action| {
        let drill = drill(action, Drill::quick_failover()).await;
        drill.controller.sleep();
        let mut trap = drill.trap_first(Purpose::Fix);
        let mut leader = drill.spawn();
        let write = sprung(&mut trap).await;
        let (replica, _proxy) = standby(&drill).await;
        write.deliver().await;
        leader.kill();
        drill.hand_over_to(&replica).await;
        drill.heals().await;
    });
}

/// It is frozen at the worst moment: its write is journalled, and it is about to send it.
#[test]
fn leader_frozen_past_its_lease_writes_nothing_when_it_wakes() {
    for_each(Action::ALL, async |action| {
        let drill = drill(action, Drill::quick_failover()).await;
        drill.controller.sleep();
        let mut trap = drill
            .proxy
            .trap_nth(1, |call| call.writes() && call.body["status"]["steps"][0]["writes"][0]["state"] == "Sent");
        let mut leader = drill.spawn();
        let journal_entry = sprung(&mut trap).await;
        leader.freeze();
        journal_entry.pass().await;

        let (replica, _proxy) = standby(&drill).await;
        drill.scene.gets_fixed().await;
        leader.thaw();
        let purpose_of = drill.purposes();
        stays(seconds(2), "the old leader leaves the user's objects alone", async || {
            !drill.proxy.calls().iter().any(|it| matches!(purpose_of(it), Purpose::Fix | Purpose::Release))
        })
        .await;
        drill.hand_over_to(&replica).await;
        drill.heals().await;
    });
}

#[test]
fn fix_refuses_while_the_daemon_is_at_it() {
    for_each(Action::ALL, async |action| {
        let drill = drill(action, json!({})).await;
        let (scene, subject) = (&drill.scene, drill.scene.subject());
        let person = drill.lab.account(scene.namespace(), "person").await;
        person.grant_everything().await;
        drill.controller.sleep();
        let mut trap = drill.trap_first(Purpose::Fix);
        let _daemon = drill.spawn();

        // Held before it lands, so that there is still something to fix.
        let write = sprung(&mut trap).await;
        let arguments = ["fix", &subject, "-n", scene.namespace(), "--yes"];
        drill.unwedge.cli_as(&person.kubeconfig, &arguments).await.exits(1).says("daemon");
        write.pass().await;
        drill.controller.wake();
        drill.heals().await;
        assert!(person.audit.writes().is_empty(), "{:?}", person.audit.writes());
    });
}

#[test]
fn daemon_waits_for_a_target_that_fix_holds() {
    for_each([Action::Helper, Action::Hold], async |action| {
        let drill = drill(action, json!({})).await;
        let (scene, subject) = (&drill.scene, drill.scene.subject());
        drill.controller.sleep();
        let arguments = ["fix", &subject, "-n", scene.namespace(), "--yes"];
        let mut fix = Process::spawn(&mut drill.unwedge.command(drill.lab.plane.admin_kubeconfig(), &arguments));
        scene.gets_fixed().await;

        let _daemon = drill.spawn();
        // Beside its hold, `fix` has made the patch too, so the daemon finds nothing left to change.
        drill.held_back(scene, if action == Action::Hold { "NoFix" } else { "Held" }).await;
        drill.controller.wake();
        fix.finish().await.exits(0);
        drill.reaches("Cleared").await;
        let changes = drill.unwedge.audit().changes_in(scene.namespace());
        assert!(changes.is_empty(), "{changes:?}");
        drill.assert_promises_kept().await;
    });
}

#[test]
fn two_subjects_take_turns_at_one_target() {
    for_each(Action::ALL, async |action| {
        let drill = drill(action, json!({})).await;
        let rival = drill.scene.rival("two").await;
        let _controller = rival.controller();
        let _daemon = drill.spawn();

        for widget in [&drill.scene.widget, &rival.widget] {
            drill.lab.api.wait_for(widget, "is Ready", |it| it["status"]["phase"] == "Ready").await;
        }
        // One of them may have healed through the other's fix.
        let closed = |it: &Value| it["status"]["phase"] == "Healed" || it["status"]["phase"] == "Cleared";
        until("both Incidents are closed", async || drill.unwedge.incidents().await.iter().all(closed)).await;
        drill.assert_promises_kept_for(2).await;

        let mut changes = drill.unwedge.audit().changes_in(drill.scene.namespace());
        changes.retain(|it| it.resource != "widgets");
        if action.needs_release() {
            let taken = drill.fix_writes();
            let takes = |change: &lab::Request| taken.iter().any(|it| it.event["auditID"] == change.event["auditID"]);
            assert!(changes.iter().step_by(2).all(takes), "taken twice with no release between: {changes:#?}");
        } else {
            assert_eq!(changes.len(), 1, "one write serves both: {changes:#?}");
        }
    });
}
