//! The server's side of running a query: waiting for a turn, and for a worker's answer, within the limits.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use axum::http::StatusCode;
use ehri_kg_io::lock;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::process::{Child, Command};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::messages::{Answer, Failure, Job, Order, Outcome};
use super::worker::OUT_OF_MEMORY;
use crate::site::Site;

/// When this many queries are running or waiting, another is refused at once.
const MOST_IN_HAND: usize = 200;

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub time: Duration,
    /// In bytes. The worker's command must enforce it, and end with [`OUT_OF_MEMORY`].
    pub memory: usize,
    pub answer_bytes: usize,
}

/// A command that calls [`answer_queries`](super::answer_queries).
pub struct WorkerCommand {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
}

/// Lets only so many queries run at once, on any version of the graph.
pub struct Queue {
    in_hand: Semaphore,
    running: Semaphore,
    limits: Limits,
    command: WorkerCommand,
}

/// The workers of one version of the graph.
pub struct Workers {
    index: File,
    idle: Mutex<Vec<Worker>>,
}

impl Workers {
    pub fn new(index: File) -> Self {
        Self { index, idle: Mutex::default() }
    }
}

/// Dropping it ends the process. That is what stops a query whose time is up, or whose client has left.
struct Worker {
    process: Child,
    channel: BufReader<UnixStream>,
}

impl Worker {
    fn start(command: &WorkerCommand, index: &File) -> io::Result<Self> {
        let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
        ours.set_nonblocking(true)?;
        let mut process = Command::new(&command.program);
        process.arg0("ehri-kg").args(&command.arguments).stdin(index.try_clone()?).stdout(OwnedFd::from(theirs));
        // In a group of its own, it does not get the Ctrl-C after which the server finishes the requests in hand.
        let process = process.process_group(0).kill_on_drop(true).spawn()?;
        Ok(Self { process, channel: BufReader::new(UnixStream::from_std(ours)?) })
    }

    async fn ask(&mut self, order: &Order) -> io::Result<Result<(Answer, Vec<u8>), Failure>> {
        let mut line = serde_json::to_vec(order)?;
        line.push(b'\n');
        self.channel.write_all(&line).await?;
        line.clear();
        self.channel.read_until(b'\n', &mut line).await?;
        let outcome: Outcome = serde_json::from_slice(&line)?;
        let mut body = vec![0; outcome.as_ref().map_or(0, |answer| answer.bytes)];
        self.channel.read_exact(&mut body).await?;
        Ok(outcome.map(|answer| (answer, body)))
    }
}

impl Queue {
    pub fn new(threads: usize, limits: Limits, command: WorkerCommand) -> Self {
        // With a few more than there are cores, one visitor's slow queries do not keep out a quick one.
        Self { in_hand: Semaphore::new(MOST_IN_HAND), running: Semaphore::new(threads + 2), limits, command }
    }

    pub async fn run(&self, site: &Site, job: Job) -> Result<(Answer, Vec<u8>), Failure> {
        let busy = || {
            Failure::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "The server is busy with other queries. Try again in a minute.",
            )
        };
        let _place = self.in_hand.try_acquire().map_err(|_| busy())?;
        let _turn = timeout(self.limits.time, self.running.acquire()).await.map_err(|_| busy())?;
        let broken = |cause: io::Error| {
            Failure::new(StatusCode::INTERNAL_SERVER_ERROR, format!("The query could not be run: {cause}."))
        };
        let is_alive = |mut worker: Worker| matches!(worker.process.try_wait(), Ok(None)).then_some(worker);
        let idle = lock(&site.workers.idle).pop().and_then(is_alive);
        let mut worker = idle.map_or_else(|| Worker::start(&self.command, &site.workers.index), Ok).map_err(broken)?;

        let prefixes =
            site.browser.prefixes.iter().map(|prefix| [prefix.name().into(), prefix.namespace().into()]).collect();
        let order = Order { job, base: site.browser.base.clone(), prefixes, most_bytes: self.limits.answer_bytes };
        match timeout(self.limits.time, worker.ask(&order)).await {
            Ok(Ok(outcome)) => {
                lock(&site.workers.idle).push(worker);
                outcome
            }
            Ok(Err(_)) => Err(self.why_it_ended(worker).await),
            Err(_) => {
                let message =
                    format!("The query was stopped at the limit of {} seconds.", self.limits.time.as_secs_f64());
                Err(Failure::new(StatusCode::SERVICE_UNAVAILABLE, message))
            }
        }
    }

    async fn why_it_ended(&self, mut worker: Worker) -> Failure {
        let message = match timeout(Duration::from_secs(5), worker.process.wait()).await {
            Ok(Ok(status)) if status.code() == Some(OUT_OF_MEMORY) => {
                format!("The query was stopped at the limit of {} MiB of memory.", self.limits.memory >> 20)
            }
            _ => "The query could not be finished.".into(),
        };
        Failure::new(StatusCode::INTERNAL_SERVER_ERROR, message)
    }
}
