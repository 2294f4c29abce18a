//! Watches a run, and notes the origin of each triple that was asked about.

use std::sync::Mutex;

use ehri_kg_io::lock;
use ehri_kg_plan::{Rule, Statement};
use ehri_kg_rdf::{Block, Iri, Syntax, Term};

use super::values::{RecordNames, Values};
use super::{Origin, Provenance, Question};
use crate::emit::{Made, Observer};
use crate::evaluate::{EvalResult, Evaluator, fail};

/// A question, and its answer so far.
pub struct Inquiry<'a> {
    pub question: &'a Question,
    pub answer: Mutex<Provenance>,
}

pub struct Tracer<'t> {
    inquiry: &'t Inquiry<'t>,
    names: RecordNames<'t>,
    /// What the current subject was made from, if it was asked about.
    subject: Option<Values<'t>>,
}

impl<'t> Tracer<'t> {
    pub fn new(inquiry: &'t Inquiry<'t>, names: RecordNames<'t>) -> Self {
        Self { inquiry, names, subject: None }
    }
}

impl<'a> Observer<'a> for Tracer<'_> {
    fn subject(
        &mut self,
        evaluator: &mut Evaluator<'a, '_>,
        rule: &'a Rule,
        subject: Term<'a>,
        value: &'a str,
    ) -> EvalResult {
        let is_asked = match subject {
            Term::Iri(iri) => self.inquiry.question.has_subject(iri.as_str()),
            Term::Blank(label) => self.inquiry.question.has_subject(&format!("_:{label}")),
            _ => false,
        };
        self.subject = is_asked.then(|| Values::new(self.names, evaluator, rule.top));
        self.subject.iter_mut().try_for_each(|values| values.add_term(evaluator, &rule.subject, value))
    }

    fn triple(
        &mut self,
        evaluator: &mut Evaluator<'a, '_>,
        statement: &'a Statement,
        &(subject, graph): &(Term<'a>, Option<Iri<'a>>),
        predicate: Iri<'a>,
        object: Made<'a>,
    ) -> EvalResult {
        let is_asked = |_: &&Values| self.inquiry.question.has_predicate(predicate.as_str());
        let Some(mut values) = self.subject.as_ref().filter(is_asked).cloned() else { return Ok(()) };
        let object = match object {
            Made::Term(term, map, value) => values.add_term(evaluator, map, value).map(|()| term)?,
            Made::Collection(node) => values.add_members(evaluator, &statement.objects).map(|()| node)?,
        };
        let origin = Origin { statement: Some(statement.place.clone()), record: values.record, values: values.found };
        let mut block = Block::new(Syntax::Packed);
        block.subject(subject, graph);
        block.triple(predicate, object);
        let noted = block.for_each_quad(|quad| {
            lock(&self.inquiry.answer).add(quad.into_owned(), origin.clone());
            Ok(())
        });
        noted.or_else(|error| fail(error.to_string()))
    }
}
