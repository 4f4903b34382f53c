//! Waiting for a condition, and watching that one keeps holding.

use std::time::{Duration, Instant};

/// How long a wait may take: generous, since a passing test never uses it up.
pub const PATIENCE: Duration = Duration::from_secs(90);
const PAUSE: Duration = Duration::from_millis(200);

pub fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

/// Waits until `look` gives something.
pub async fn eventually<T>(what: &str, look: impl AsyncFnMut() -> Option<T>) -> T {
    eventually_within(PATIENCE, what, look).await
}

pub async fn eventually_within<T>(limit: Duration, what: &str, look: impl AsyncFnMut() -> Option<T>) -> T {
    poll(limit, look).await.unwrap_or_else(|| panic!("waited {limit:?} in vain until {what}"))
}

/// Waits until `holds` is true.
pub async fn until(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    eventually(what, async || holds().await.then_some(())).await;
}

/// Fails as soon as `holds` is false within `time`.
pub async fn stays(time: Duration, what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let broke = poll(time, async || (!holds().await).then_some(())).await;
    assert!(broke.is_none(), "it did not stay true for {time:?} that {what}");
}

pub(crate) async fn poll<T>(limit: Duration, mut look: impl AsyncFnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        let found = look().await;
        if found.is_some() || start.elapsed() > limit {
            return found;
        }
        tokio::time::sleep(PAUSE).await;
    }
}
