//! Shapes and data from short texts, for this crate's tests.

use ehri_kg_graph::Graph;
use ehri_kg_io::File;

use crate::shacl::document::Document;
use crate::shapes::Shapes;
use crate::verdict::Verdict;

const PREFIXES: &str = "PREFIX : <http://example.org/>
PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#>
PREFIX sh: <http://www.w3.org/ns/shacl#>
PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
";

pub fn graph(turtle: &str) -> Graph {
    Document::parse(&[File::named("data.ttl", &format!("{PREFIXES}{turtle}"))]).unwrap().graph
}

pub fn shacl(turtle: &str) -> Shapes {
    Shapes::shacl(&File::named("shapes.ttl", &format!("{PREFIXES}{turtle}")), &|file| file).unwrap()
}

pub fn shex(schema: &str, shape_map: &str) -> Shapes {
    Shapes::shex(
        &File::named("schema.shex", &format!("{PREFIXES}{schema}")),
        &File::named("nodes.map", shape_map),
        &|file| file,
    )
    .unwrap()
}

pub fn verdict(shapes: &Shapes, data: &str) -> Verdict {
    shapes.validate(&graph(data), None, "data.ttl").unwrap()
}

/// Each violation as the local name of its node, its property and its cause.
pub fn violations(shapes: &Shapes, data: &str) -> Vec<String> {
    let lines = verdict(shapes, data).violations.into_iter().map(|violation| {
        let node = violation.focus.trim_start_matches("<http://example.org/").trim_end_matches('>');
        format!("{node} {} {}", violation.property.unwrap_or_default(), violation.cause)
    });
    let mut lines: Vec<_> = lines.collect();
    lines.sort();
    lines
}
