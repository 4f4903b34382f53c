//! A line on the terminal while a command takes long.

use std::io::{IsTerminal, Write, stderr};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

const QUIET_FOR: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(200);

/// The line is wiped when this is dropped.
pub struct Progress(Option<(Sender<()>, JoinHandle<()>)>);

impl Progress {
    /// On a thread of its own, since reading files does not yield.
    pub fn show(state: impl Fn() -> String + Send + 'static) -> Self {
        let (running, ended) = channel();
        let draw = move || {
            let (started, mut pause) = (Instant::now(), QUIET_FOR);
            while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let _ = write!(stderr(), "\r\x1b[K{} ({} s)", state(), started.elapsed().as_secs());
                pause = TICK;
            }
            if pause == TICK {
                let _ = write!(stderr(), "\r\x1b[K");
            }
        };
        Self(stderr().is_terminal().then(|| (running, std::thread::spawn(draw))))
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((running, thread)) = self.0.take() {
            drop(running);
            let _ = thread.join();
        }
    }
}
