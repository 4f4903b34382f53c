//! The daemon dies, or an answer is lost, at each one of its writes.

use lab::drill::{Drill, sprung};
use lab::matrix::{for_each, in_turn, pairs};
use lab::proxy::Call;
use lab::stage::widget::Action;
use lab::{json, until};

use super::drill;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    KilledBefore,
    KilledAfter,
    ReplyLost,
}

/// Renewals of the lease come by the clock, so they have no place in the order.
fn counts(call: &Call) -> bool {
    call.writes() && (call.method == "POST" || !call.is_for("leases"))
}

/// How many writes a run without faults makes, so that a new write gets its cases by itself.
fn writes_of(action: Action) -> usize {
    in_turn(async {
        let drill = drill(action, json!({})).await;
        let _daemon = drill.spawn();
        drill.heals().await;
        drill.proxy.calls().into_iter().filter(counts).count()
    })
}

fn survives_a_fault_at_every_write(action: Action) {
    let writes: Vec<usize> = (1..=writes_of(action)).collect();
    assert!(writes.len() >= 4, "a lease, a journal entry, the fix and a verdict");
    let faults = [Fault::KilledBefore, Fault::KilledAfter, Fault::ReplyLost];
    for_each(pairs(&writes, &faults), async |(nth, fault)| {
        let drill = drill(action, Drill::quick_failover()).await;
        let mut trap = drill.proxy.trap_nth(nth, counts);
        let mut daemon = drill.spawn();
        let caught = tokio::select! {
            caught = trap.next() => caught,
            // Runs differ by a write or so, as two changes of an Incident may share one.
            () = async { drill.heals().await; tokio::time::sleep(lab::seconds(2)).await } => {
                return assert!(nth + 3 > writes.len(), "write {nth} never came");
            }
        };
        eprintln!("({nth}, {fault:?}) is {}", caught.call);

        drill.controller.sleep();
        if fault != Fault::KilledBefore {
            caught.deliver().await;
        }
        if fault != Fault::ReplyLost {
            daemon.kill();
        }
        drop(caught);
        let successor = (fault != Fault::ReplyLost).then(|| drill.spawn());
        drill.hand_over_to(successor.as_ref().unwrap_or(&daemon)).await;
        drill.heals().await;
    });
}

#[test]
fn helper_survives_a_crash_or_a_lost_reply_at_every_write() {
    survives_a_fault_at_every_write(Action::Helper);
}

#[test]
fn patch_survives_a_crash_or_a_lost_reply_at_every_write() {
    survives_a_fault_at_every_write(Action::Patch);
}

#[test]
fn evict_survives_a_crash_or_a_lost_reply_at_every_write() {
    survives_a_fault_at_every_write(Action::Evict);
}

#[test]
fn delete_survives_a_crash_or_a_lost_reply_at_every_write() {
    survives_a_fault_at_every_write(Action::Delete);
}

#[test]
fn hold_survives_a_crash_or_a_lost_reply_at_every_write() {
    survives_a_fault_at_every_write(Action::Hold);
}

#[tokio::test]
async fn incident_that_a_crash_left_without_a_status_goes_once_nothing_is_stuck() {
    let drill = drill(Action::Patch, Drill::quick_failover()).await;
    let mut statuses = drill.proxy.trap_nth(1, |call| call.is_for("incidents") && call.is_for("status"));
    let mut first = drill.spawn();
    let status = sprung(&mut statuses).await;
    first.kill();
    drop(status);
    drill.scene.recreate_widget_unwanted().await;
    assert_eq!(drill.unwedge.incidents().await.len(), 1);

    let _second = drill.spawn();

    until("it is pruned", async || drill.unwedge.incidents().await.is_empty()).await;
}
