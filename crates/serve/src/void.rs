//! The description of the data set in [VoID](https://www.w3.org/TR/void/), with that of its
//! [SPARQL service](https://www.w3.org/TR/sparql11-service-description/).

use axum::http::header;
use axum::response::Response;
use oxrdf::vocab::rdf;
use oxrdf::{BlankNode, Literal, NamedNode, NamedOrBlankNode, Term, Triple};

use crate::addresses::{SPARQL, VOID};
use crate::negotiate;
use crate::rdf::{OFFERS, not_acceptable, reply};
use crate::visit::Visit;

fn void(name: &str) -> NamedNode {
    NamedNode::new_unchecked(format!("http://rdfs.org/ns/void#{name}"))
}

fn dcterms(name: &str) -> NamedNode {
    NamedNode::new_unchecked(format!("http://purl.org/dc/terms/{name}"))
}

fn service(name: &str) -> NamedNode {
    NamedNode::new_unchecked(format!("http://www.w3.org/ns/sparql-service-description#{name}"))
}

fn count(count: usize) -> Term {
    Literal::from(count as u64).into()
}

pub async fn data_set(visit: Visit) -> Response {
    let output = visit.parameter("output").map(|output| output.replace(' ', "+"));
    // A browser shows plain text, and would save any other format as a file.
    let accept = if visit.is_from_browser() { "text/plain" } else { visit.header(header::ACCEPT) };
    match negotiate::choose(output.as_deref().unwrap_or(accept), &OFFERS, |offer| offer.media_type) {
        Some(offer) => reply(&visit, &triples(&visit), offer),
        None => not_acceptable(&visit),
    }
}

fn triples(visit: &Visit) -> Vec<Triple> {
    let (site, origin) = (&visit.site, visit.origin());
    let (graph, settings) = (&site.browser.graph, &site.browser.settings);
    let here = |path: &str| NamedNode::new_unchecked(format!("{origin}{path}"));
    let (data_set, text) = (here(&format!("{VOID}#dataset")), |text: &str| Term::from(Literal::from(text)));
    let mut triples = Vec::new();
    let mut say = |subject: NamedOrBlankNode, facts: Vec<(NamedNode, Term)>| {
        triples.extend(facts.into_iter().map(|(predicate, object)| Triple::new(subject.clone(), predicate, object)));
    };
    let topic = NamedNode::new_unchecked("http://xmlns.com/foaf/0.1/primaryTopic");
    say(
        here(VOID).into(),
        vec![(rdf::TYPE.into(), void("DatasetDescription").into()), (topic, data_set.clone().into())],
    );
    let endpoint =
        [(service("endpoint"), here(SPARQL).into()), (service("supportedLanguage"), service("SPARQL11Query").into())];
    say(
        here(&format!("{SPARQL}#service")).into(),
        [&[(rdf::TYPE.into(), service("Service").into())], &endpoint[..]].concat(),
    );

    let mut facts = vec![
        (rdf::TYPE.into(), void("Dataset").into()),
        (dcterms("title"), text(site.title())),
        (void("sparqlEndpoint"), here(SPARQL).into()),
        (void("triples"), count(graph.len())),
        (void("classes"), count(site.classes.len())),
        (void("properties"), count(graph.predicates().len())),
    ];
    facts.extend(settings.description.as_deref().map(|description| (dcterms("description"), text(description))));
    facts.extend(settings.licence.as_deref().map(|licence| (dcterms("rights"), text(licence))));
    facts.extend(
        settings.licence_url.iter().flat_map(NamedNode::new).map(|licence| (dcterms("license"), licence.into())),
    );
    facts.extend(Some(&site.browser.base).filter(|base| !base.is_empty()).map(|base| (void("uriSpace"), text(base))));
    facts.extend(site.downloads.iter().map(|download| (void("dataDump"), here(&download.address).into())));
    let classes = site.classes.iter().map(|&(class, instances)| ("class", class, "entities", instances));
    let properties =
        graph.predicates().iter().map(|predicate| ("property", predicate.id, "triples", predicate.triples as usize));
    let partitions: Vec<_> = classes
        .chain(properties)
        .zip((1..).map(|number| BlankNode::new_unchecked(format!("partition{number}"))))
        .collect();
    facts.extend(partitions.iter().map(|((kind, ..), node)| (void(&format!("{kind}Partition")), node.clone().into())));
    say(data_set.into(), facts);
    for ((kind, term, counted, number), node) in partitions {
        say(node.into(), vec![(void(kind), graph.term(term).into()), (void(counted), count(number))]);
    }
    triples
}
