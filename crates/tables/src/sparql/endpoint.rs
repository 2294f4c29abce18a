//! The [SPARQL protocol](https://www.w3.org/TR/sparql11-protocol/), with JSON results. Unlike CSV,
//! JSON shows when it was cut short.
//!
//! The results are not read with `sparesults`, which refuses a whole result for one term that is not valid RDF.
//! Virtuoso labels every blank node as in `nodeID://b1`, and public endpoints hold IRIs with spaces.

use std::borrow::Cow;
use std::collections::BTreeMap;

use ehri_kg_fetch::{Client, Reply, Request, redact};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::terms::{BlankLabels, local_name};
use crate::{Credentials, Error, Rows, borrowed, split_select};

/// Servers and proxies may refuse a longer URL, so a longer query is posted.
const LONGEST_URL: usize = 2000;

#[derive(Deserialize)]
struct Document {
    head: Head,
    results: Results,
}

#[derive(Deserialize)]
struct Head {
    vars: Vec<String>,
}

#[derive(Deserialize)]
struct Results {
    /// Left as text until its turn, since a parsed row takes several times the memory.
    bindings: Vec<Box<RawValue>>,
}

#[derive(Deserialize)]
struct Term {
    #[serde(rename = "type")]
    kind: String,
    value: String,
}

/// Runs a SELECT query on an endpoint, retrying as the client's policy allows. No row is given from
/// a result that was cut short.
pub fn read_endpoint(
    url: &str,
    query: &str,
    credentials: &Credentials,
    client: &Client,
    rows: &mut Rows,
) -> Result<(), Error> {
    split_select(query)?;
    let request = request(url, query, credentials);
    let Document { head, results } =
        client.retry(|_, _| {}, || whole_result(&client.send(&request)?)).map_err(Error::new)?;

    let mut labels = BlankLabels::new(&[&redact(url), query]);
    let mut flow = rows(&borrowed(&head.vars.iter().map(Some).collect::<Vec<_>>()));
    let mut bindings = results.bindings.into_iter();
    while flow.is_continue()
        && let Some(binding) = bindings.next()
    {
        let terms = terms(&binding)?;
        let names = head.vars.iter();
        let values = names.map(|name| Some(text(terms.get(name)?, &mut labels)));
        flow = rows(&borrowed(&values.collect::<Vec<_>>()));
    }
    Ok(())
}

/// Like [`read_endpoint`], and gives the result as the endpoint sent it.
pub fn read_json(url: &str, query: &str, client: &Client) -> Result<Vec<u8>, Error> {
    let request = request(url, query, &Credentials::default());
    let attempt = || client.send(&request).and_then(|reply| whole_result(&reply).map(|_| reply.body));
    client.retry(|_, _| {}, attempt).map_err(Error::new)
}

/// One attempt at one page of a result: the values of `variables` in each row, with IRIs whole. The
/// endpoint's limit on rows may have shortened the page, so the caller must check that it gets them all.
pub fn read_page(
    url: &str,
    query: &str,
    variables: &[&str],
    credentials: &Credentials,
    user_agent: &str,
    client: &Client,
) -> Result<Vec<Vec<Option<String>>>, ehri_kg_fetch::Error> {
    let reply = client.send(&request(url, query, credentials).header("User-Agent", user_agent))?;
    let row = |binding: Box<RawValue>| {
        let terms = terms(&binding).map_err(|error| ehri_kg_fetch::Error::permanent(error.to_string()))?;
        let named = variables.iter().map(|name| terms.get(*name).filter(|term| term.kind != "bnode"));
        Ok(named.map(|term| Some(term?.value.clone())).collect())
    };
    uninterrupted_result(&reply)?.results.bindings.into_iter().map(row).collect()
}

fn terms(binding: &RawValue) -> Result<BTreeMap<String, Term>, Error> {
    serde_json::from_str(binding.get())
        .map_err(|error| Error::new(format!("a row of the result is not valid: {error}")))
}

fn request(url: &str, query: &str, credentials: &Credentials) -> Request {
    let form = form_urlencoded::Serializer::new(String::new()).append_pair("query", query).finish();
    let request = if url.len() + form.len() < LONGEST_URL && !url.contains('#') {
        let separator = if url.contains('?') { '&' } else { '?' };
        Request::get(&format!("{url}{separator}{form}"))
    } else {
        Request::post(url, "application/x-www-form-urlencoded", form.into_bytes())
    };
    let request = request.header("Accept", "application/sparql-results+json");
    match (credentials.username.as_deref(), credentials.password.as_deref()) {
        (None, None) => request,
        (user, password) => request.basic_auth(user.unwrap_or_default(), password),
    }
}

fn whole_result(reply: &Reply) -> Result<Document, ehri_kg_fetch::Error> {
    use ehri_kg_fetch::Error;

    // These headers are Virtuoso's only sign that it left rows out.
    if reply.header("X-SPARQL-MaxRows").is_some() {
        return Err(Error::permanent(
            "the result is incomplete: it reached the endpoint's limit on rows; ask for fewer at a time",
        ));
    }
    uninterrupted_result(reply)
}

fn uninterrupted_result(reply: &Reply) -> Result<Document, ehri_kg_fetch::Error> {
    use ehri_kg_fetch::Error;

    let has_failed = reply.header("X-SQL-State").is_some_and(|state| state != "00000");
    if reply.status == 206 || has_failed || reply.header("X-SPARQL-Anytime").is_some() {
        return Err(Error::transient("the result is incomplete: the endpoint stopped the query early"));
    }
    serde_json::from_slice(&reply.body).map_err(|error| {
        let starts_as_json = matches!(reply.body.trim_ascii_start(), [] | [b'{', ..]);
        if starts_as_json && !error.is_data() {
            Error::transient(format!("the result is incomplete: its JSON breaks off: {error}"))
        } else {
            Error::permanent("the reply is not a SPARQL SELECT result in JSON")
        }
    })
}

fn text<'a>(term: &'a Term, labels: &mut BlankLabels) -> Cow<'a, str> {
    match term.kind.as_str() {
        "uri" => local_name(&term.value).into(),
        "bnode" => labels.label(&term.value).into(),
        _ => term.value.as_str().into(),
    }
}
