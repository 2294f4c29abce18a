//! Lets `why` watch the emitter. An ordinary run has its own copy of the emitter, without these calls.

use ehri_kg_plan::{Rule, Statement, TermMap};
use ehri_kg_rdf::{Iri, Term};

use crate::evaluate::{EvalResult, Evaluator};

/// A term, and what it has just been made from. The cursor is still where it was made.
pub enum Made<'a> {
    /// With the one of the term map's values that became the term.
    Term(Term<'a>, &'a TermMap, &'a str),
    /// The first node of a collection.
    Collection(Term<'a>),
}

pub trait Observer<'a> {
    /// The triples that follow are about `subject`, which `rule` has made of `value`.
    #[inline(always)]
    fn subject(&mut self, _: &mut Evaluator<'a, '_>, _: &'a Rule, _subject: Term<'a>, _value: &'a str) -> EvalResult {
        Ok(())
    }

    #[inline(always)]
    fn triple(
        &mut self,
        _: &mut Evaluator<'a, '_>,
        _: &'a Statement,
        _about: &(Term<'a>, Option<Iri<'a>>),
        _predicate: Iri<'a>,
        _object: Made<'a>,
    ) -> EvalResult {
        Ok(())
    }
}

pub struct Unobserved;

impl Observer<'_> for Unobserved {}
