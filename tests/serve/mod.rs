//! `ehri-kg serve`. `scripts/check-serve.py` tries it in a browser, and with Python's clients.

mod endpoint;
mod pages;
mod resources;
mod running;

use crate::support::Sandbox;
use crate::support::server::Server;

const PREFIXES: &str =
    "BASE <http://example.org/> PREFIX : <http://example.org/> PREFIX dct: <http://purl.org/dc/terms/>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#> PREFIX geo: <http://www.w3.org/2003/01/geo/wgs84_pos#>\n";

fn serve(turtle: &str, options: &str) -> Server {
    Server::start(Sandbox::with(&[("data.ttl", &format!("{PREFIXES}{turtle}"))]), &format!("{options} --data data.ttl"))
}

/// The targets of a page's links whose text starts with `text`.
fn links(page: &str, text: &str) -> Vec<String> {
    let anchors = page.split("<a ").skip(1).filter_map(|anchor| anchor.split_once('>'));
    let targets = anchors
        .filter(|(_, rest)| rest.starts_with(text))
        .filter_map(|(tag, _)| tag.split("href=\"").nth(1)?.split('"').next());
    targets.map(|target| target.replace("&#38;", "&").replace("&#39;", "'")).collect()
}
