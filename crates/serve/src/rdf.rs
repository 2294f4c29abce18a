//! The formats in which triples are offered. RDF/JSON and TriX are here only because LodView offers them.

use std::collections::BTreeMap;
use std::fmt::Write;

use axum::http::StatusCode;
use axum::response::Response;
use ehri_kg_io::{Error, Result};
use ehri_kg_rdf::{Format, Prefix, is_xml_char};
use ehri_kg_sparql::{QueryTripleIter, write_graph};
use oxrdf::vocab::xsd;
use oxrdf::{TermRef, Triple};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::visit::Visit;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Syntax {
    Turtle,
    NTriples,
    RdfXml,
    JsonLd,
    RdfJson,
    TriX,
}

#[derive(PartialEq)]
pub struct Offer {
    pub media_type: &'static str,
    pub syntax: Syntax,
}

const fn offer(media_type: &'static str, syntax: Syntax) -> Offer {
    Offer { media_type, syntax }
}

/// The first is the default. Turtle is also N3 and TriG, and N-Triples is also N-Quads.
pub static OFFERS: [Offer; 16] = [
    offer("text/turtle", Syntax::Turtle),
    offer("application/rdf+xml", Syntax::RdfXml),
    offer("application/ld+json", Syntax::JsonLd),
    offer("application/n-triples", Syntax::NTriples),
    offer("application/n-quads", Syntax::NTriples),
    offer("application/trig", Syntax::Turtle),
    offer("application/rdf+json", Syntax::RdfJson),
    offer("application/trix+xml", Syntax::TriX),
    offer("application/trix", Syntax::TriX),
    offer("application/turtle", Syntax::Turtle),
    offer("application/x-turtle", Syntax::Turtle),
    offer("application/json", Syntax::JsonLd),
    offer("text/n3", Syntax::Turtle),
    offer("text/rdf+n3", Syntax::Turtle),
    offer("text/trig", Syntax::Turtle),
    offer("text/plain", Syntax::NTriples),
];

/// Those that a page links to, each with its name.
pub const FOOTER_FORMATS: [(&str, &str); 4] = [
    ("Turtle", "text/turtle"),
    ("JSON-LD", "application/ld+json"),
    ("RDF/XML", "application/rdf+xml"),
    ("N-Triples", "application/n-triples"),
];

impl Offer {
    pub fn content_type(&self) -> String {
        if self.media_type.starts_with("text/") {
            format!("{}; charset=utf-8", self.media_type)
        } else {
            self.media_type.into()
        }
    }
}

pub fn not_acceptable(visit: &Visit) -> Response {
    let offered: Vec<_> = OFFERS.iter().map(|offer| offer.media_type).collect();
    visit.refuse(StatusCode::NOT_ACCEPTABLE, &format!("This is offered as text/html, {}.", offered.join(", ")))
}

pub fn reply(visit: &Visit, triples: &[Triple], offer: &Offer) -> Response {
    let mut body = Vec::new();
    let triples = QueryTripleIter::new(triples.iter().cloned().map(Ok));
    match write(triples, offer.syntax, &visit.site.browser.prefixes, &mut body) {
        Ok(()) => visit.reply(&offer.content_type(), body),
        Err(cause) => {
            visit.refuse(StatusCode::NOT_ACCEPTABLE, &format!("This cannot be written in that format: {cause}"))
        }
    }
}

pub fn write(
    triples: QueryTripleIter,
    syntax: Syntax,
    prefixes: &[Prefix],
    out: &mut (dyn std::io::Write + Send),
) -> Result<()> {
    let format = match syntax {
        Syntax::Turtle => Format::Turtle,
        Syntax::NTriples => Format::NTriples,
        Syntax::RdfXml => Format::RdfXml,
        Syntax::JsonLd => Format::JsonLd,
        Syntax::RdfJson | Syntax::TriX => {
            let triples = triples.collect::<Result<Vec<_>, _>>().map_err(ehri_kg_sparql::failure)?;
            let text = if syntax == Syntax::TriX { trix(&triples)? } else { rdf_json(&triples) };
            return Ok(out.write_all(text.as_bytes())?);
        }
    };
    write_graph(triples, format, prefixes, out)
}

/// <https://www.w3.org/TR/rdf-json/>
fn rdf_json(triples: &[Triple]) -> String {
    let name =
        |term: TermRef| if let TermRef::NamedNode(iri) = term { iri.as_str().to_owned() } else { term.to_string() };
    let mut subjects = BTreeMap::<_, BTreeMap<_, Vec<Value>>>::new();
    for Triple { subject, predicate, object } in triples {
        let value = match object.as_ref() {
            TermRef::Literal(literal) => match literal.language() {
                Some(language) => json!({ "type": "literal", "value": literal.value(), "lang": language }),
                None if literal.datatype() == xsd::STRING => json!({ "type": "literal", "value": literal.value() }),
                None => json!({ "type": "literal", "value": literal.value(), "datatype": literal.datatype().as_str() }),
            },
            node => json!({ "type": if node.is_named_node() { "uri" } else { "bnode" }, "value": name(node) }),
        };
        subjects.entry(name(subject.into())).or_default().entry(predicate.as_str()).or_default().push(value);
    }
    format!("{}\n", json!(subjects))
}

/// <https://www.w3.org/2004/03/trix/>
fn trix(triples: &[Triple]) -> Result<String> {
    let escaped =
        |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('\r', "&#13;");
    let mut xml = String::from("<TriX xmlns=\"http://www.w3.org/2004/03/trix/trix-1/\">\n<graph>\n");
    for Triple { subject, predicate, object } in triples {
        xml += "<triple>";
        for term in [subject.into(), predicate.into(), object.as_ref()] {
            let (element, attribute, text) = match term {
                TermRef::NamedNode(iri) => ("uri", None, iri.as_str()),
                TermRef::BlankNode(node) => ("id", None, node.as_str()),
                TermRef::Literal(literal) if literal.language().is_some() || literal.datatype() == xsd::STRING => {
                    ("plainLiteral", literal.language().map(|language| ("xml:lang", language)), literal.value())
                }
                TermRef::Literal(literal) => {
                    ("typedLiteral", Some(("datatype", literal.datatype().as_str())), literal.value())
                }
                #[allow(unreachable_patterns, reason = "the validators turn on oxrdf's triple terms")]
                _ => return Err(Error::failed("TriX cannot hold a triple term")),
            };
            let attribute =
                attribute.map(|(name, value)| format!(" {name}=\"{}\"", escaped(value))).unwrap_or_default();
            let _ = write!(xml, "<{element}{attribute}>{}</{element}>", escaped(text));
        }
        xml += "</triple>\n";
    }
    if xml.chars().all(is_xml_char) {
        Ok(xml + "</graph>\n</TriX>\n")
    } else {
        Err(Error::failed("XML cannot hold a control character"))
    }
}
