//! Accepts connections until it is stopped, and keeps the site current.

use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ehri_kg_io::{Error, Result, lock};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::sync::{Notify, Semaphore};

use crate::log::Log;
use crate::queries::{Limits, Queue, WorkerCommand};
use crate::site::{Dataset, Site};

const BETWEEN_CHECKS: Duration = Duration::from_millis(500);
const AFTER_FAILED_LOAD: Duration = Duration::from_secs(10);
/// A connection that sends no request for this long is closed.
pub const PATIENCE: Duration = Duration::from_secs(30);
/// How long the requests in hand have to finish, once the server is stopped.
const GRACE: Duration = Duration::from_secs(10);
/// Further clients wait to be accepted. This is below the usual limit of 1,024 open files.
const MOST_CONNECTIONS: usize = 900;

/// Where the graph comes from.
pub trait Source: Send + 'static {
    fn load(&mut self) -> Result<Dataset>;
    /// Whether [`Self::load`] would now give another graph. It is asked twice a second.
    fn has_changed(&self) -> bool;
}

pub struct Options {
    /// How many pages, searches and queries are worked on at once, of each.
    pub threads: usize,
    pub limits: Limits,
    pub worker: WorkerCommand,
    pub logs_requests: bool,
}

/// Ends [`serve`] from any thread.
#[derive(Clone, Default)]
pub struct Stop(Arc<Notify>);

impl Stop {
    pub fn stop(&self) {
        self.0.notify_one();
    }
}

/// What all requests share.
pub struct Server {
    site: Mutex<Arc<Site>>,
    pub queue: Queue,
    /// For work that takes milliseconds, and so is kept off the threads that make pages.
    pub slow_work: Arc<Semaphore>,
    pub log: Log,
}

impl Server {
    pub fn site(&self) -> Arc<Site> {
        Arc::clone(&lock(&self.site))
    }
}

/// Loads the graph, calls `on_ready`, and serves until `stop` is used.
pub fn serve(
    listener: TcpListener,
    mut source: impl Source,
    options: Options,
    stop: &Stop,
    on_ready: impl FnOnce(),
) -> Result<()> {
    let Options { threads, limits, worker, logs_requests } = options;
    let server = Arc::new(Server {
        site: Mutex::new(Arc::new(Site::new(source.load()?))),
        queue: Queue::new(threads, limits, worker),
        slow_work: Arc::new(Semaphore::new(threads)),
        log: Log::start(logs_requests),
    });
    let failed = |error: std::io::Error| Error::Failed(format!("cannot serve: {error}"));
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build().map_err(failed)?;
    let watched = Arc::clone(&server);
    std::thread::Builder::new().spawn(move || keep_current(&watched, source)).map_err(failed)?;
    on_ready();
    let served = runtime.block_on(accept(listener, Arc::clone(&server), stop));
    runtime.shutdown_timeout(Duration::from_secs(1));
    server.log.flush();
    served.map_err(failed)
}

fn keep_current(server: &Server, mut source: impl Source) {
    let mut last_failure = None;
    loop {
        std::thread::sleep(BETWEEN_CHECKS);
        if !source.has_changed() {
            continue;
        }
        match source.load() {
            Ok(dataset) => {
                let site = Arc::new(Site::new(dataset));
                let note = format!("now serving the new graph, of {} triples", site.browser.graph.len());
                // The old site is freed after the lock is.
                let _old = std::mem::replace(&mut *lock(&server.site), site);
                server.log.note(note);
                last_failure = None;
            }
            Err(error) => {
                let failure = Some(error.to_string());
                if failure == last_failure {
                    std::thread::sleep(AFTER_FAILED_LOAD);
                } else {
                    server.log.note(format!("warning: still serving the old graph: {error}"));
                }
                last_failure = failure;
            }
        }
    }
}

async fn accept(listener: TcpListener, server: Arc<Server>, stop: &Stop) -> std::io::Result<()> {
    listener.set_nonblocking(true)?;
    let (listener, router) = (tokio::net::TcpListener::from_std(listener)?, crate::routes::router(server));
    let (connections, room) = (GracefulShutdown::new(), Arc::new(Semaphore::new(MOST_CONNECTIONS)));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(PATIENCE);
    loop {
        let next = async { (Arc::clone(&room).acquire_owned().await, listener.accept().await) };
        let (place, accepted) = tokio::select! {
            next = next => next,
            () = stop.0.notified() => break,
        };
        let Ok((stream, _)) = accepted else {
            // Most often there are too many open files, which passes.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        drop(stream.set_nodelay(true));
        let connection =
            connections.watch(http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router.clone())));
        tokio::spawn(async move { drop((connection.await, place)) });
    }
    drop(listener);
    drop(tokio::time::timeout(GRACE, connections.shutdown()).await);
    Ok(())
}
