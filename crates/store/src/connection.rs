//! The requests that a store gets: an update, triples to add, a count, and whether it has a triple.

use std::sync::Mutex;
use std::time::Duration;

use ehri_kg_fetch::{Client, Error as Fault, Policy, Reply};
use ehri_kg_io::{Error, Result, lock};
use ehri_kg_patch::Quad;
use serde_json::Value;
use url::{Url, form_urlencoded};

use crate::credentials::{Scheme, VARIABLES};
use crate::{Observer, Target};

const ATTEMPTS: u32 = 6;
/// Counting or emptying a large graph keeps a store silent for long.
const TIMEOUT: Duration = Duration::from_mins(30);

pub type Attempt<T> = Result<T, Fault>;

pub struct Connection<'a> {
    pub target: &'a Target,
    pub observer: &'a dyn Observer,
    client: Client,
    scheme: Mutex<Option<Scheme>>,
}

impl<'a> Connection<'a> {
    pub fn new(target: &'a Target, observer: &'a dyn Observer) -> Self {
        let client = Client::new(Policy { attempts: ATTEMPTS, timeout: TIMEOUT, ..Policy::default() });
        Self { target, observer, client, scheme: Mutex::default() }
    }

    pub fn retry<T>(&self, attempt: impl FnMut() -> Attempt<T>) -> Result<T> {
        let on_retry = |fault: &Fault, wait: Duration| {
            self.observer.note(&format!("the store: {fault}; trying again in {:.1} s", wait.as_secs_f64()))
        };
        self.client.retry(on_retry, attempt).map_err(|fault| {
            let advice = matches!(fault.status(), Some(401 | 403)).then(|| format!("; check {VARIABLES}"));
            Error::Failed(format!("cannot publish to {}: {fault}{}", self.target, advice.unwrap_or_default()))
        })
    }

    fn post(&self, url: &Url, media_type: &str, body: &str) -> Attempt<Reply> {
        let mut scheme = lock(&self.scheme);
        let send = |scheme: Option<&mut Scheme>| {
            let request = self.target.credentials.post(scheme, url, media_type, body)?;
            self.client.send(&request.accepting("application/sparql-results+json, */*;q=0.1"))
        };
        send(scheme.as_mut()).or_else(|refusal| match Scheme::asked_for(&refusal) {
            Some(asked) => send(Some(scheme.insert(asked))),
            None => Err(refusal),
        })
    }

    fn post_form(&self, url: &Url, name: &str, value: &str) -> Attempt<Reply> {
        let form = form_urlencoded::Serializer::new(String::new()).append_pair(name, value).finish();
        self.post(url, "application/x-www-form-urlencoded", &form)
    }

    pub fn update(&self, sparql: &str) -> Attempt<()> {
        self.post_form(&self.target.update, "update", sparql).map(drop)
    }

    /// Adds N-Triples, whose blank nodes are new ones.
    pub fn add(&self, triples: &str) -> Attempt<()> {
        match &self.target.graph_store {
            Some(url) => self.post(url, "text/turtle", triples).map(drop),
            // Virtuoso takes no blank nodes in INSERT DATA.
            None if triples.contains("_:") => {
                self.update(&format!("INSERT {} WHERE {{}}", self.target.in_graph(triples)))
            }
            None => self.update(&format!("INSERT DATA {}", self.target.in_graph(triples))),
        }
    }

    /// How many triples `?s ?p ?o` the graph has that pass `filter`, which may be empty.
    pub fn count(&self, filter: &str) -> Result<u64> {
        self.count_matches(&format!("?s ?p ?o {filter}"))
    }

    /// Whether the graph has this triple, in whatever spelling the store gives its value.
    pub fn has(&self, quad: Quad) -> Result<bool> {
        let [subject, predicate, object, _] = quad.terms();
        let pattern = match object.rsplit_once("^^").filter(|_| quad.has_datatype()) {
            Some((text, _)) => format!("{subject} {predicate} ?o FILTER(STR(?o) = {text} || ?o = {object})"),
            None => quad.0.into(),
        };
        // Virtuoso answers ASK in a form of its own.
        Ok(self.count_matches(&pattern)? > 0)
    }

    fn count_matches(&self, pattern: &str) -> Result<u64> {
        let query = format!("SELECT (COUNT(*) AS ?n) WHERE {}", self.target.in_graph(pattern));
        self.retry(|| {
            let reply = self.post_form(&self.target.query, "query", &query).map_err(|fault| match fault.status() {
                Some(400 | 404 | 405 | 415) => fault.with_note("for a query; --query-url says where those go"),
                _ => fault,
            })?;
            let results: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
            let count = results["results"]["bindings"][0]["n"]["value"].as_str().and_then(|count| count.parse().ok());
            count.ok_or_else(|| Fault::permanent(format!("{} gives no SPARQL results in JSON", self.target.query)))
        })
    }
}
