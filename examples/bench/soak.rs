//! One daemon through twenty minutes of churn with its watches cut, and then ten quiet ones.

use jiff::Timestamp;
use lab::proxy::Proxy;
use lab::{Process, Request, announce, json, seconds};
use tokio::time::{interval, sleep};

use crate::fill::{Fleet, STANDING};
use crate::pressure::received;
use crate::{meter, row};

const CUTS: usize = 40;
const BETWEEN_CUTS: u64 = 30;
const UPDATES_BETWEEN_CUTS: usize = 1_000;
const QUIET: u64 = 600;
/// The allocator's slack, in MiB.
const SLACK: f64 = 0.5;

/// Memory, tasks, file descriptors and metric series.
async fn sample(daemon: &Process) -> [f64; 4] {
    let metric = async |name| daemon.metric(name, &[]).await.expect("a metric is missing");
    let page = daemon.http("/metrics").await.expect("no metrics").1;
    let series = page.lines().filter(|line| !line.starts_with('#')).count();
    [meter::resident(daemon), metric("unwedge_tasks").await, metric("process_open_fds").await, series as f64]
}

pub async fn churn_then_quiet(fleet: &Fleet) {
    let (unwedge, proxy) = (fleet.install(json!({})).await, Proxy::start(&fleet.lab.plane).await);
    let mut daemon = unwedge.spawn_via(proxy.url(), &[]);
    daemon.ready().await;
    announce("twenty minutes of churn");
    let (mut samples, mut ticks) = (Vec::new(), interval(seconds(BETWEEN_CUTS)));
    ticks.tick().await;
    for _ in 0..CUTS {
        proxy.watches().cut();
        tokio::join!(fleet.churn(UPDATES_BETWEEN_CUTS), ticks.tick());
        samples.push(sample(&daemon).await);
    }
    // The first five minutes open the standing suspects' Incidents.
    let most = |samples: &[[f64; 4]]| [0, 1, 2, 3].map(|nth| samples.iter().map(|it| it[nth]).fold(0.0, f64::max));
    let (early, late) = (most(&samples[CUTS / 4..CUTS / 2]), most(&samples[CUTS * 3 / 4..]));
    let pair = |nth: usize| format!("{} to {}", early[nth], late[nth]);
    row(
        &format!("20 minutes of churn, watches cut {CUTS} times"),
        &format!(
            "{:.1} to {:.1} MiB, {} tasks, {} descriptors, {} series",
            early[0],
            late[0],
            pair(1),
            pair(2),
            pair(3)
        ),
        "no growth",
        late[0] <= early[0] + SLACK && (1..4).all(|nth| late[nth] <= early[nth]),
    );

    announce("ten quiet minutes");
    let start = Timestamp::now();
    sleep(seconds(QUIET)).await;
    let requests = unwedge.audit().matching(|it| received(it) >= start && it.event["stage"] != "ResponseStarted");
    let count = |test: &dyn Fn(&Request) -> bool| requests.iter().filter(|it| test(it)).count();
    let watches = unwedge.audit().matching(|it| received(it) >= start && it.event["stage"] == "ResponseStarted").len();
    let lease = count(&|it| it.resource == "leases");
    let others = count(&|it| it.verb != "watch" && it.resource != "leases");
    let looks = count(&|it| it.is("get", "persistentvolumeclaims"));
    let suspects = daemon.metric("unwedge_suspects", &[]).await.expect("a metric is missing");
    row(
        "requests in ten quiet minutes",
        &format!(
            "{watches} watches, {lease} for the lease, {others} in {looks} looks; {STANDING} claims are {suspects} suspects under their rules"
        ),
        "watches, the lease, one look for each suspect",
        looks as f64 <= suspects && count(&|it| it.is_write() && it.resource != "leases") == 0,
    );
}
