//! Writes an RDF list or container.

use ehri_kg_plan::Collection;
use ehri_kg_rdf::{Block, Iri, RDF, Term};

use crate::evaluate::Evaluator;

/// The triple whose object is a collection, without that object.
pub struct Owner<'a> {
    pub subject: Term<'a>,
    pub predicate: Iri<'a>,
    pub graph: Option<Iri<'a>>,
}

/// `block` must be at the owner's subject, and is left there. `members` must not be empty. Gives the first node.
pub fn write<'a>(
    block: &mut Block,
    evaluator: &Evaluator<'a, '_>,
    owner: Owner<'a>,
    kind: Collection,
    members: &[Term<'a>],
) -> Term<'a> {
    let (Owner { subject, predicate, graph }, arena) = (owner, evaluator.arena);
    // The label follows from the content, so that it needs no counting and a repeated row repeats no list.
    let mut content = vec![kind as u8, u8::from(graph.is_some())];
    let terms = graph.map(Term::Iri).into_iter().chain([subject, Term::Iri(predicate)]).chain(members.iter().copied());
    terms.for_each(|term| term.serialize_in_full(&mut content));
    let label = evaluator.blank_label("c", &content);
    let rdf =
        |name: &dyn std::fmt::Display| evaluator.named(bumpalo::format!(in arena, "{}{}", RDF, name).into_bump_str());
    block.triple(predicate, Term::Blank(label));
    block.subject(Term::Blank(label), graph);
    if kind == Collection::List {
        let (first, rest) = (rdf(&"first"), rdf(&"rest"));
        for (position, &member) in (1..).zip(members) {
            let next = match position < members.len() {
                true => Term::Blank(bumpalo::format!(in arena, "{}x{}", label, position).into_bump_str()),
                false => Term::Iri(rdf(&"nil")),
            };
            block.triple(first, member);
            block.triple(rest, next);
            block.subject(next, graph);
        }
    } else {
        block.triple(rdf(&"type"), Term::Iri(rdf(&kind.class())));
        for (position, &member) in (1..).zip(members) {
            block.triple(rdf(&format_args!("_{position}")), member);
        }
    }
    block.subject(subject, graph);
    Term::Blank(label)
}
