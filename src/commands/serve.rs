//! `ehri-kg serve`

use std::io::ErrorKind;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use clap::Args;
use ehri_kg_io::Error;
use ehri_kg_serve::{Limits, OUT_OF_MEMORY, Options, Stop, WorkerCommand};

use crate::arguments::parse_size;
use crate::graph::GraphOption;
use crate::messages;
use crate::published::Published;

#[derive(Args)]
pub struct Serve {
    #[command(flatten)]
    graph: GraphOption,
    /// Serve the built-in sample, and build it first if need be
    #[arg(long, conflicts_with = "data")]
    sample: bool,
    /// The address to listen on; 0.0.0.0 lets other machines in
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// The port to listen on; 0 takes any that is free
    #[arg(long, default_value_t = 8080)]
    port: u16,
    /// The start of the IRIs that are served at their own paths [default: as in ehri-kg.toml, or else the commonest]
    #[arg(long, value_name = "IRI", value_parser = parse_base)]
    base: Option<String>,
    /// Seconds after which a query is stopped
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = parse_seconds)]
    query_timeout: Duration,
    /// Memory at which a query is stopped
    #[arg(long, value_name = "SIZE", default_value = "1G", value_parser = parse_size)]
    query_memory: usize,
    /// The size of the largest answer to a query
    #[arg(long, value_name = "SIZE", default_value = "128M", value_parser = parse_size)]
    answer_size: usize,
    /// Do not log each request
    #[arg(long)]
    quiet: bool,
    /// Be one of the processes that answer the server's queries, in this many bytes
    #[arg(long, hide = true)]
    worker: Option<usize>,
}

fn parse_base(text: &str) -> Result<String, String> {
    let iri = text.trim().trim_start_matches('<').trim_end_matches('>');
    ehri_kg_rdf::iri::check(iri).map_err(|cause| format!("it is no IRI: {cause}"))?;
    Ok(if iri.ends_with(['/', '#', ':']) { iri.into() } else { format!("{iri}/") })
}

fn parse_seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds: &f64| (0.001..=1e6).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or_else(|| "expected a number of seconds above 0".into())
}

pub fn run(arguments: Serve) -> Result<(), Error> {
    if let Some(bytes) = arguments.worker {
        crate::allocator::limit(bytes, OUT_OF_MEMORY);
        return ehri_kg_serve::answer_queries().map_err(Error::failed);
    }
    let Serve { graph, host, port, base, .. } = arguments;
    let listener = TcpListener::bind((host.as_str(), port)).map_err(|error| {
        let advice = if error.kind() == ErrorKind::AddrInUse { "; choose another with --port" } else { "" };
        Error::Failed(format!("cannot listen on {host}, port {port}: {error}{advice}"))
    })?;
    let address = listener.local_addr().map_err(Error::failed)?;
    let (stop, is_serving) = (Stop::default(), Arc::new(AtomicBool::new(false)));
    stop_on_signal(stop.clone(), Arc::clone(&is_serving));
    if arguments.sample {
        crate::sample::build(&graph.folder)?;
    }
    let limits =
        Limits { time: arguments.query_timeout, memory: arguments.query_memory, answer_bytes: arguments.answer_size };
    let worker = WorkerCommand {
        program: own_program()?,
        arguments: vec!["serve".into(), format!("--worker={}", limits.memory).into()],
    };
    let options = Options { threads: graph.threads(), limits, worker, logs_requests: !arguments.quiet };
    let served = ehri_kg_serve::serve(listener, Published::new(graph, base), options, &stop, || {
        is_serving.store(true, Ordering::Relaxed);
        messages::line(&format!("serving the graph at http://{address}/ until Ctrl-C"));
    });
    // A new graph may be half indexed.
    ehri_kg_io::atomic::abandon_unfinished_files();
    served
}

/// The first Ctrl-C or SIGTERM lets the requests in hand finish. A second, or one before the server is up, ends it at once.
fn stop_on_signal(stop: Stop, is_serving: Arc<AtomicBool>) {
    drop(ctrlc::set_handler(move || {
        if is_serving.swap(false, Ordering::Relaxed) {
            return stop.stop();
        }
        crate::end_as_interrupted();
    }));
}

/// On Linux this path leads to the running program even after an upgrade has replaced its file.
fn own_program() -> Result<PathBuf, Error> {
    let running = Path::new("/proc/self/exe");
    if running.exists() { Ok(running.into()) } else { std::env::current_exe().map_err(Error::failed) }
}
