//! Runs the cases of a table-driven test side by side, and names each one that fails.

use std::fmt::Debug;
use std::thread;

use tokio::sync::Semaphore;

/// Cases mostly wait, so more of them than cores may run. The bound is for all tests together.
static ROOM: Semaphore = Semaphore::const_new(8);

/// Runs `test` on every case, each in a thread that is named after it. `CASE=text` keeps only the
/// cases whose name holds the text.
pub fn for_each<Case: Debug + Send>(cases: impl IntoIterator<Item = Case>, test: impl AsyncFn(Case) + Sync) {
    let wanted = std::env::var("CASE").unwrap_or_default();
    let failed: Vec<String> = thread::scope(|scope| {
        let mut running = Vec::new();
        for case in cases {
            let (name, test) = (format!("{case:?}"), &test);
            if name.contains(&wanted) {
                let thread = thread::Builder::new().name(name.clone());
                running.push((name, thread.spawn_scoped(scope, move || in_turn(test(case))).expect("no thread")));
            }
        }
        let failed = running.into_iter().filter_map(|(name, thread)| thread.join().is_err().then_some(name));
        failed.collect()
    });
    assert!(failed.is_empty(), "these cases failed: {failed:#?}");
}

/// Runs one case to its end, once there is room for it.
pub fn in_turn<T>(case: impl Future<Output = T>) -> T {
    // A worker of its own keeps proxies and stand-ins going while the test reads logs.
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
    runtime.expect("no runtime").block_on(async {
        let _turn = ROOM.acquire().await;
        case.await
    })
}

/// Every pair of one from each.
pub fn pairs<A: Copy, B: Copy>(first: &[A], second: &[B]) -> Vec<(A, B)> {
    first.iter().flat_map(|&a| second.iter().map(move |&b| (a, b))).collect()
}
