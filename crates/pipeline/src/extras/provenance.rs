//! Finds the lines of an extra that give the triples of a resource.

use ehri_kg_engine::{Origin, Provenance, Question, SourceValue};
use ehri_kg_io::Result;
use oxrdf::{GraphName, NamedOrBlankNode, Term, Triple};
use oxttl::TurtleParser;

use super::Extras;
use super::rewrite::{Rewriter, parse};
use crate::config::Extra;
use crate::project::Project;

impl Extras<'_> {
    pub fn provenance(&self, project: &Project, extra: &Extra, question: &Question) -> Result<Provenance> {
        let (bytes, mut provenance) = (self.read(project, extra)?, Provenance::default());
        let (file, mut lines) = (self.path(project, extra), line_numbers(&bytes).into_iter());
        let mut rewriter = Rewriter::new(extra, &project.config.rebase);
        for written in parse(&bytes)?.0 {
            let (triple, line) = (rewriter.triple(written.clone())?, lines.next());
            let subject = match &triple.subject {
                NamedOrBlankNode::NamedNode(iri) => iri.as_str().to_owned(),
                blank => blank.to_string(),
            };
            if question.has_subject(&subject) && question.has_predicate(triple.predicate.as_str()) {
                let record = format!("{}{}", file.display(), line.map(|line| format!(":{line}")).unwrap_or_default());
                let origin = Origin { statement: None, record: Some(record), values: changes(&written, &triple) };
                provenance.add(triple.in_graph(GraphName::DefaultGraph), origin);
            }
        }
        Ok(provenance)
    }
}

/// The IRIs and language tags that the file has otherwise than the graph.
fn changes(written: &Triple, rewritten: &Triple) -> Vec<SourceValue> {
    let terms = |triple: &Triple| -> [Term; 3] {
        [triple.subject.clone().into(), triple.predicate.clone().into(), triple.object.clone()]
    };
    let pairs = ["subject", "predicate", "object"].into_iter().zip(terms(written).into_iter().zip(terms(rewritten)));
    let changed = pairs.filter(|(_, (old, new))| old != new).filter_map(|(position, (old, _))| {
        let (field, value) = match &old {
            Term::NamedNode(iri) => (position, iri.as_str()),
            Term::Literal(text) => text.language().map_or(("datatype", text.datatype().as_str()), |it| ("tag", it)),
            _ => return None,
        };
        Some(SourceValue { field: field.into(), values: vec![value.into()], record: None })
    });
    changed.collect()
}

/// The line on which each triple ends. A compressed file has none.
fn line_numbers(turtle: &[u8]) -> Vec<usize> {
    let (mut parser, mut numbers) = (TurtleParser::new().low_level(), Vec::new());
    for (line, number) in turtle.split(|&byte| byte == b'\n').zip(1..) {
        parser.extend_from_slice(line);
        parser.extend_from_slice(b"\n");
        while let Some(triple) = parser.parse_next() {
            if triple.is_err() {
                return numbers;
            }
            numbers.push(number);
        }
    }
    numbers
}
