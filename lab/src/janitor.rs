//! Makes sure that no process or file of the lab outlives its owner, however that one ends,
//! and that one lab runs at a time on a machine.

use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

// The kernel closes a dead owner's pipes even after `kill -9`, which ends these reads.
const HOLD_GROUP: &str = "read -r _; sleep 10";
const SWEEP: &str = r#"trap '' HUP INT TERM; read -r _; kill -9 "-$1"; rm -rf "$2" || { sleep 1; rm -rf "$2"; }"#;

struct Janitor {
    folder: PathBuf,
    group_leader: Child,
    _sweeper: Child,
}

static JANITOR: LazyLock<Janitor> =
    LazyLock::new(|| Janitor::hire().expect("cannot prepare the lab's temporary folder"));

impl Janitor {
    fn hire() -> io::Result<Self> {
        let lock = take_turn()?;
        let folder = tempfile::Builder::new().prefix("unwedge-lab-").tempdir()?.keep();
        let group_leader = shell(HOLD_GROUP).spawn()?;
        let sweeper = shell(SWEEP)
            .arg(group_leader.id().to_string())
            .arg(&folder)
            // The sweeper inherits the lock, so the next lab starts only once this one is gone.
            .stdout(lock)
            .spawn()?;
        Ok(Self { folder, group_leader, _sweeper: sweeper })
    }
}

/// A shell in a process group of its own, out of reach of the terminal's Ctrl-C.
fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script, "unwedge-lab"]).process_group(0);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

fn take_turn() -> io::Result<File> {
    let path = std::env::temp_dir().join("unwedge-lab.lock");
    // Reading is enough to lock a file that another user made.
    let lock = File::open(&path).or_else(|_| File::create(&path))?;
    match lock.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => {
            crate::plane::announce(&format!("waiting for the lab that holds {}", path.display()));
            lock.lock()?;
        }
        Err(TryLockError::Error(error)) => return Err(error),
    }
    Ok(lock)
}

/// A new folder that goes with the lab.
pub fn folder(prefix: &str) -> PathBuf {
    let folder = tempfile::Builder::new().prefix(prefix).tempdir_in(&JANITOR.folder);
    folder.expect("cannot create a folder in the lab").keep()
}

/// A command that goes with the lab, and knows neither the user's cluster nor their proxy.
pub fn command(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.process_group(JANITOR.group_leader.id().cast_signed());
    command.env_clear().env("HOME", &JANITOR.folder).stdin(Stdio::null());
    for kept in ["PATH", "LD_LIBRARY_PATH", "LLVM_PROFILE_FILE"] {
        command.envs(std::env::var_os(kept).map(|value| (kept, value)));
    }
    command
}

/// A child that is killed when dropped.
pub struct Owned(pub Child);

impl Drop for Owned {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
