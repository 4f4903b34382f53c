//! A pseudo-terminal for commands that ask a person, or show progress.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::process::Command;

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use crate::{Process, until};

pub struct Terminal {
    pub process: Process,
    keyboard: File,
}

impl Terminal {
    pub fn spawn(command: &mut Command) -> Self {
        let (keyboard, input) = open().expect("cannot open a pseudo-terminal");
        Self { process: Process::spawn(command.stdin(input)), keyboard }
    }

    /// Waits until the command asks for a yes or a no, and gives all that it has printed.
    pub async fn question(&self) -> String {
        let output = || self.process.stdout() + &self.process.log();
        until("it asks", async || output().contains("[y/N]")).await;
        output()
    }

    pub fn answer(&mut self, line: &str) {
        writeln!(self.keyboard, "{line}").expect("cannot type");
    }
}

/// The person's end, and the program's.
pub fn open() -> io::Result<(File, File)> {
    let keyboard = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    grantpt(&keyboard)?;
    unlockpt(&keyboard)?;
    let input = File::options()
        .read(true)
        .write(true)
        .custom_flags(OpenptFlags::NOCTTY.bits() as i32)
        .open(OsStr::from_bytes(ptsname(&keyboard, Vec::new())?.as_bytes()))?;
    Ok((keyboard.into(), input))
}
