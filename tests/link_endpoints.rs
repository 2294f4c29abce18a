//! `ehri-kg link` against an endpoint on loopback that misbehaves. scripts/check-linking.py uses a real server.
#![cfg(feature = "sparql")]

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::link::links;
use crate::support::{Run, Sandbox};

/// In the order of their ids. The last is the rival that a short result would lose.
const ROWS: [(&str, &str); 6] =
    [("1", "Golf"), ("2", "Myst"), ("3", "Riven"), ("3", "Myst 2"), ("4", "Uru"), ("5", "Golf")];
const LINKS: [&str; 2] = ["b=2", "c=3"];

struct Endpoint {
    sandbox: Sandbox,
    /// The head of each request.
    requests: Arc<Mutex<Vec<String>>>,
}

/// The rows that a query for a page asks for.
fn page(request: &str) -> Vec<Value> {
    // The form's encoding of `>= "`, `> "` and `"`.
    let bound = |sign: &str| Some(request.split_once(sign)?.1.split_once("%22")?.0);
    let is_wanted =
        |id: &str| bound("%3E%3D+%22").is_none_or(|at| id >= at) && bound("%3E+%22").is_none_or(|at| id > at);
    let term = |value| json!({"type": "literal", "value": value});
    ROWS.iter()
        .filter(|(id, _)| is_wanted(id))
        .map(|&(id, title)| json!({"id": term(id), "title": term(title)}))
        .collect()
}

fn result(rows: &[Value]) -> String {
    json!({"head": {"vars": []}, "results": {"bindings": rows}}).to_string()
}

impl Endpoint {
    /// `answer` gets the number of a request for a page and its rows. It gives the status with any headers, and the body.
    fn new(mut answer: impl FnMut(usize, Vec<Value>) -> (&'static str, String) + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let recipe = format!(
            "left = {{ source = 'a.csv', id = 'id', label = 'title' }}
             right = {{ source = 'http://{}/sparql', query = 'SELECT * {{ ?id ?p ?title }}', id = 'id', label = 'title' }}",
            listener.local_addr().unwrap()
        );
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (seen, mut pages) = (requests.clone(), 0..);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
                let request = lines.collect::<Vec<_>>().join("\n");
                let (head, body) = match request.contains("COUNT") {
                    true => ("200 OK", result(&[json!({"link_rows": {"type": "literal", "value": "6"}})])),
                    false => answer(pages.next().unwrap(), page(&request)),
                };
                seen.lock().unwrap().push(request);
                let length = body.len();
                drop(write!(stream, "HTTP/1.1 {head}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}"));
            }
        });
        Self {
            sandbox: Sandbox::with(&[("r.toml", &recipe), ("a.csv", "id,title\na,Golf\nb,Myst\nc,Myst 2\n")]),
            requests,
        }
    }

    fn run(&self, options: &str) -> Run {
        self.sandbox.run(&format!("link r.toml {options}"))
    }

    fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

#[test]
fn a_capped_result_is_completed_with_or_without_a_sign() {
    for (cap, head) in [(3, "200 OK"), (2, "200 OK\r\nX-SPARQL-MaxRows: 2"), (6, "200 OK\r\nX-SPARQL-MaxRows: 6")] {
        let endpoint = Endpoint::new(move |_, rows| (head, result(&rows[..rows.len().min(cap)])));
        assert_eq!(links(endpoint.run("")), LINKS);
    }
}

#[test]
fn a_result_that_cannot_be_completed_is_refused_and_not_kept() {
    type Answer = fn(usize, Vec<Value>) -> (&'static str, String);
    let faults: [(Answer, &str); 3] = [
        (|number, rows| ("200 OK", result(if number == 0 { &rows[..5] } else { &[] })), "counts 6 rows and gave 4"),
        (|_, _| ("200 OK", result(&page("")[..2])), "do not come to an end"),
        (|_, rows| ("200 OK\r\nX-SQL-State: S1TAT", result(&rows)), "stopped the query early"),
    ];
    for (answer, cause) in faults {
        let endpoint = Endpoint::new(answer);
        endpoint.sandbox.write("out.csv", "before");
        endpoint.run("-o out.csv").ends(1, &["127.0.0.1", cause]);
        assert_eq!(endpoint.sandbox.read("out.csv"), "before");
        assert!(!endpoint.sandbox.path("link-cache").exists());
    }
}

#[test]
fn it_waits_as_told_and_asks_again_for_a_broken_body() {
    let endpoint = Endpoint::new(|number, rows| match number {
        0 => ("429 Too Many Requests\r\nRetry-After: 2", String::new()),
        2 => ("200 OK", result(&rows)[..20].to_owned() + "SPARQL-QUERY: queryStr="),
        _ => ("200 OK", result(&rows)),
    });
    let start = Instant::now();
    assert_eq!(links(endpoint.run("--contact me@example.org").ends(0, &["429", "breaks off"])), LINKS);
    assert!(start.elapsed() >= Duration::from_secs(2));
    for request in endpoint.take_requests() {
        let agents: Vec<_> = request.lines().filter(|line| line.starts_with("user-agent")).collect();
        assert_eq!(agents, [concat!("user-agent: ehri-kg/", env!("CARGO_PKG_VERSION"), " (me@example.org)")]);
    }
}

#[test]
fn a_second_run_reads_the_cache() {
    let endpoint = Endpoint::new(|_, rows| ("200 OK", result(&rows)));
    for (options, requests) in [("", 3), ("", 0), ("--refresh", 3)] {
        assert_eq!(links(endpoint.run(options)), LINKS);
        assert_eq!(endpoint.take_requests().len(), requests);
    }
}

#[test]
fn a_query_that_cuts_its_own_result_or_lacks_a_variable_is_not_sent() {
    let endpoint = Endpoint::new(|_, rows| ("200 OK", result(&rows)));
    let recipe = endpoint.sandbox.read("r.toml");
    for (end, cause) in [("?title } LIMIT 5", "remove LIMIT"), ("?titel }", "no `?title`")] {
        endpoint.sandbox.write("r.toml", recipe.replace("?title }", end));
        endpoint.run("").ends(2, &[cause]);
    }
    assert!(endpoint.take_requests().is_empty());
}
