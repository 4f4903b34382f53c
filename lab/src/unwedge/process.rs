//! A running daemon or command: its output, its signals and its HTTP endpoints.

use std::fmt;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::janitor::{self, Owned};
use crate::{eventually, until};

/// Killed when dropped. A failing test prints its output.
pub struct Process {
    child: Owned,
    title: String,
    folder: PathBuf,
}

/// How a process ended. `code` is `None` when a signal ended it.
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    /// Asserts that stdout or stderr holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "no {text:?} in: {self}");
        self
    }

    /// Asserts exit code 2 and a single error, in the last line, that holds all of `words`.
    #[track_caller]
    pub fn fails_with(self, words: &[&str]) {
        let errors: Vec<&str> = self.stderr.lines().skip_while(|line| !line.starts_with("error:")).collect();
        assert!(
            matches!(errors[..], [line] if words.iter().all(|word| line.contains(word))),
            "no one error with {words:?} in: {self}"
        );
        self.exits(2);
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in: {self}"))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "exit code {:?}\n{}{}", self.code, self.stdout, self.stderr)
    }
}

impl Process {
    /// `command` should come from the lab, so that it cannot outlive it.
    pub fn spawn(command: &mut Command) -> Self {
        let folder = janitor::folder("output-");
        let file = |name| File::create(folder.join(name)).expect("cannot create a log");
        let title = command.get_args().map(|it| it.to_string_lossy()).collect::<Vec<_>>().join(" ");
        let child = command.stdout(file("stdout")).stderr(file("stderr")).spawn();
        let child = child.unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program()));
        Self { child: Owned(child), title, folder }
    }

    pub fn id(&self) -> u32 {
        self.child.0.id()
    }

    pub fn stdout(&self) -> String {
        self.output("stdout")
    }

    /// Standard error so far.
    pub fn log(&self) -> String {
        self.output("stderr")
    }

    fn output(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.folder.join(name)).unwrap_or_default()).into_owned()
    }

    /// Waits for a line of the log that holds all of `words`, and gives it.
    pub async fn logs(&self, words: &[&str]) -> String {
        eventually(&format!("the log says {words:?}"), async || self.line_with(words)).await
    }

    fn line_with(&self, words: &[&str]) -> Option<String> {
        self.log().lines().find(|line| words.iter().all(|word| line.contains(word))).map(str::to_owned)
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.child.0.try_wait(), Ok(None))
    }

    /// Waits for its end.
    pub async fn finish(&mut self) -> Outcome {
        let what = format!("`{}` ends", self.title);
        let status = eventually(&what, async || self.child.0.try_wait().ok()?).await;
        Outcome { code: status.code(), stdout: self.stdout(), stderr: self.log() }
    }

    fn signal(&mut self, signal: Signal) {
        // Once it has been waited for, its id may be someone else's.
        if self.is_running() {
            kill_process(Pid::from_child(&self.child.0), signal).expect("cannot send a signal");
        }
    }

    /// SIGTERM, then waits.
    pub async fn terminate(&mut self) -> Outcome {
        self.signal(Signal::TERM);
        self.finish().await
    }

    /// SIGINT, as Ctrl-C, then waits.
    pub async fn interrupt(&mut self) -> Outcome {
        self.signal(Signal::INT);
        self.finish().await
    }

    /// SIGKILL. It is gone on return.
    pub fn kill(&mut self) {
        self.signal(Signal::KILL);
        let _ = self.child.0.wait();
    }

    /// SIGSTOP.
    pub fn freeze(&mut self) {
        self.signal(Signal::STOP);
    }

    /// SIGCONT.
    pub fn thaw(&mut self) {
        self.signal(Signal::CONT);
    }

    /// The status and body of a GET to the daemon; `None` while it does not listen.
    pub async fn http(&self, path: &str) -> Option<(u16, String)> {
        let line = self.line_with(&["listening", "127.0.0.1:"])?;
        let port = line.split_once("127.0.0.1:")?.1.split(|it: char| !it.is_ascii_digit()).next()?;
        let mut stream = tokio::net::TcpStream::connect(format!("127.0.0.1:{port}")).await.ok()?;
        stream.write_all(format!("GET {path} HTTP/1.0\r\nHost: lab\r\n\r\n").as_bytes()).await.ok()?;
        let mut answer = String::new();
        tokio::time::timeout(crate::seconds(10), stream.read_to_string(&mut answer)).await.ok()?.ok()?;
        let (head, body) = answer.split_once("\r\n\r\n")?;
        Some((head.split(' ').nth(1)?.parse().ok()?, body.to_owned()))
    }

    /// Waits until `/readyz` says so.
    pub async fn ready(&mut self) {
        until("the daemon is ready", async || {
            assert!(self.is_running(), "the daemon ended before it was ready");
            matches!(self.http("/readyz").await, Some((200, _)))
        })
        .await;
    }

    /// The sum of a metric's series that carry all of `labels`; `None` when there is none.
    pub async fn metric(&self, name: &str, labels: &[(&str, &str)]) -> Option<f64> {
        let (_, page) = self.http("/metrics").await?;
        let wanted = |series: &str| {
            series.split('{').next() == Some(name)
                && labels.iter().all(|(key, value)| series.contains(&format!("{key}=\"{value}\"")))
        };
        let samples = page.lines().filter_map(|line| line.rsplit_once(' ')).filter(|(series, _)| wanted(series));
        samples.filter_map(|(_, value)| value.parse::<f64>().ok()).reduce(|sum, value| sum + value)
    }

    pub async fn leads(&self) -> bool {
        self.metric("unwedge_leader", &[]).await == Some(1.0)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("---- output of `{}` ----\n{}{}", self.title, self.stdout(), self.log());
        }
    }
}
