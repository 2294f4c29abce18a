//! From values to triples: runs the rules on a record.
//!
//! The steps from a value to its bytes are always inlined: handing a term on through memory stalls the processor.

mod collection;
mod observer;
mod terms;

use ehri_kg_io::excerpt;
use ehri_kg_plan::{Collection, IriMap, Rule, RuleId, Statement, Step, TermKind, TermMap};
use ehri_kg_rdf::{Block, Iri, Term};

use crate::evaluate::{EvalError, EvalResult, Evaluator, fail};
use crate::report::Counts;
use collection::Owner;
pub use observer::{Made, Observer, Unobserved};
pub use terms::InferredTypes;
use terms::TermFactory;

/// What a run of rules is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Triples,
    /// A dry run, to learn how many numbers the rules draw. Its triples are thrown away.
    CountNumbers,
    /// A dry run, to learn which numbered subjects each row gets, so that links can give the same.
    RememberSubjects,
}

pub struct Emitter<'a, 'b, O> {
    pub block: &'b mut Block,
    observer: &'b mut O,
    terms: TermFactory<'a, 'b>,
    purpose: Purpose,
    /// Whether some rule has found a subject in the current record.
    record_has_subject: bool,
    /// The first error in the current record that was passed over, where bad records are skipped.
    skipped: Option<Box<EvalError>>,
    /// The rows of the current record that gave a rule no subject.
    without_subject: Vec<WithoutSubject>,
}

struct WithoutSubject {
    rule: RuleId,
    /// Whether the rule's statements have values there.
    has_facts: bool,
}

/// What an error does to the values that a term map has at other rows.
#[derive(Clone, Copy, PartialEq)]
enum OnError {
    /// They stay, if bad records are skipped.
    KeepOthers,
    /// They are lost too, because a collection that lacks a member says something that is not so.
    DropAll,
}

impl<'a, 'b, O: Observer<'a>> Emitter<'a, 'b, O> {
    pub fn new(
        block: &'b mut Block,
        counts: &'b mut Counts,
        inferred: Option<&'a InferredTypes>,
        purpose: Purpose,
        observer: &'b mut O,
    ) -> Self {
        let terms = TermFactory::new(counts, inferred);
        Self { block, observer, terms, purpose, record_has_subject: false, skipped: None, without_subject: Vec::new() }
    }

    /// Runs rules on the record at the cursor, which has this `number` in its scan. Gives the first error that was skipped.
    #[inline]
    pub fn record(
        &mut self,
        evaluator: &mut Evaluator<'a, '_>,
        rules: &[(RuleId, &'a Rule)],
        number: usize,
        place: impl Fn() -> String,
    ) -> EvalResult<Option<Box<EvalError>>> {
        self.block.end_group();
        self.record_has_subject = false;
        for &(id, rule) in rules {
            evaluator.rule = id;
            self.rule(evaluator, rule).or_else(|error| self.pass_over(evaluator, 0, error))?;
        }
        if !evaluator.unreadable_dates.is_empty() {
            self.terms.counts.note_unreadable_dates(&mut evaluator.unreadable_dates);
        }
        self.terms.counts.place_examples(&place);
        if !self.without_subject.is_empty() {
            self.count_missing_subjects(number, &place);
        }
        Ok(self.skipped.take())
    }

    #[inline]
    fn rule(&mut self, evaluator: &mut Evaluator<'a, '_>, rule: &'a Rule) -> EvalResult {
        let route = &rule.subject.values.route;
        let (to_rows, to_elements) =
            route.split_at(route.iter().take_while(|step| !matches!(step, Step::Elements(_))).count());
        evaluator.walk(to_rows, &mut |evaluator| {
            let mut has_subject = false;
            let mut describe = |this: &mut Self, evaluator: &mut Evaluator<'a, '_>, subject, value| {
                has_subject = true;
                if this.purpose == Purpose::RememberSubjects {
                    evaluator.counters.remember(evaluator.environment.plan, evaluator.rule, &evaluator.cursor, value);
                }
                this.observer.subject(evaluator, rule, subject, value)?;
                this.describe(evaluator, rule, subject)
            };
            self.for_each_term(evaluator, &rule.subject, to_elements, OnError::KeepOthers, &mut describe)?;
            self.record_has_subject |= has_subject;
            if !has_subject {
                self.note_missing_subject(evaluator, rule);
            }
            Ok(())
        })
    }

    /// Writes what a rule says of one subject.
    #[inline]
    fn describe(&mut self, evaluator: &mut Evaluator<'a, '_>, rule: &'a Rule, subject: Term<'a>) -> EvalResult {
        match rule.graph.as_ref().map(|graph| &graph.name) {
            None => self.statements(evaluator, rule, subject, None),
            Some(IriMap::Constant(name)) => self.statements(evaluator, rule, subject, Some(Iri::Fixed(name))),
            Some(IriMap::Generated(map)) => (self.all_iris(evaluator, map)?.iter())
                .try_for_each(|&graph| self.statements(evaluator, rule, subject, Some(graph))),
        }
    }

    fn statements(
        &mut self,
        evaluator: &mut Evaluator<'a, '_>,
        rule: &'a Rule,
        subject: Term<'a>,
        graph: Option<Iri<'a>>,
    ) -> EvalResult {
        let (stack_len, about) = (evaluator.stack.len(), &(subject, graph));
        self.block.subject(subject, graph);
        for statement in &rule.statements {
            let outcome = match &statement.predicate {
                IriMap::Constant(name) => self.objects(evaluator, statement, about, || Iri::Fixed(name)),
                IriMap::Generated(map) => self.all_iris(evaluator, map).and_then(|predicates| {
                    predicates.iter().try_for_each(|predicate| self.objects(evaluator, statement, about, || *predicate))
                }),
            };
            if let Err(error) = outcome {
                self.pass_over(evaluator, stack_len, error)?;
            }
        }
        Ok(())
    }

    /// `predicate` is a function so that the compiler makes a copy of this for constants, which is measurably quicker.
    #[inline(always)]
    fn objects(
        &mut self,
        evaluator: &mut Evaluator<'a, '_>,
        statement: &'a Statement,
        about: &(Term<'a>, Option<Iri<'a>>),
        predicate: impl Fn() -> Iri<'a>,
    ) -> EvalResult {
        if let Some(kind) = statement.collection {
            return self.collection(
                evaluator,
                statement,
                kind,
                Owner { subject: about.0, predicate: predicate(), graph: about.1 },
            );
        }
        for map in &statement.objects {
            self.for_each_term(
                evaluator,
                map,
                &map.values.route,
                OnError::KeepOthers,
                &mut |this, evaluator, object, value| {
                    this.block.triple(predicate(), object);
                    this.observer.triple(evaluator, statement, about, predicate(), Made::Term(object, map, value))
                },
            )?;
        }
        Ok(())
    }

    #[inline(never)]
    fn collection(
        &mut self,
        evaluator: &mut Evaluator<'a, '_>,
        statement: &'a Statement,
        kind: Collection,
        owner: Owner<'a>,
    ) -> EvalResult {
        let members = self.all_terms(evaluator, &statement.objects)?;
        if members.is_empty() {
            return Ok(());
        }
        let (about, predicate) = ((owner.subject, owner.graph), owner.predicate);
        let node = collection::write(self.block, evaluator, owner, kind, members);
        self.observer.triple(evaluator, statement, &about, predicate, Made::Collection(node))
    }

    #[cold]
    fn all_iris(&mut self, evaluator: &mut Evaluator<'a, '_>, map: &'a TermMap) -> EvalResult<&'a [Iri<'a>]> {
        let terms = self.all_terms(evaluator, std::slice::from_ref(map))?;
        let iris = evaluator.arena.alloc_slice_try_fill_iter(terms.iter().map(|term| match *term {
            Term::Iri(iri) => Ok(iri),
            Term::Blank(text) | Term::Plain(text) | Term::Tagged(text, _) | Term::Typed(text, _) => {
                fail(format!("a predicate or a graph must be an IRI, and {} is not", excerpt(text)))
            }
        }));
        Ok(iris?)
    }

    fn all_terms(&mut self, evaluator: &mut Evaluator<'a, '_>, maps: &'a [TermMap]) -> EvalResult<&'a [Term<'a>]> {
        let mut terms = bumpalo::collections::Vec::new_in(evaluator.arena);
        for map in maps {
            self.for_each_term(evaluator, map, &map.values.route, OnError::DropAll, &mut |_, _, term, _| {
                terms.push(term);
                Ok(())
            })?;
        }
        Ok(terms.into_bump_slice())
    }

    /// Gives `take` each term of `map` along `route`, with the value that it was made from.
    #[inline]
    fn for_each_term<'c>(
        &mut self,
        evaluator: &mut Evaluator<'a, 'c>,
        map: &'a TermMap,
        route: &[Step],
        on_error: OnError,
        take: &mut impl FnMut(&mut Self, &mut Evaluator<'a, 'c>, Term<'a>, &'a str) -> EvalResult,
    ) -> EvalResult {
        evaluator.walk(route, &mut |evaluator| {
            let stack_len = evaluator.stack.len();
            match self.terms_at_cursor(evaluator, map, take) {
                Err(error) if on_error == OnError::KeepOthers => self.pass_over(evaluator, stack_len, error),
                outcome => outcome,
            }
        })
    }

    #[inline(always)]
    fn terms_at_cursor<'c>(
        &mut self,
        evaluator: &mut Evaluator<'a, 'c>,
        map: &'a TermMap,
        take: &mut impl FnMut(&mut Self, &mut Evaluator<'a, 'c>, Term<'a>, &'a str) -> EvalResult,
    ) -> EvalResult {
        let (values, kept) = evaluator.kept_values(map)?;
        if values.is_empty() {
            return Ok(());
        }
        let annotations = match &map.kind {
            TermKind::TaggedBy(maps) | TermKind::TypedBy(maps) => evaluator.annotations(maps, values.len())?,
            _ => 0..0,
        };
        for (position, at) in values.clone().enumerate() {
            let value = evaluator.stack[at];
            let annotation =
                annotations.clone().nth(position).or(annotations.clone().next()).map(|at| evaluator.stack[at]);
            if kept.is_none_or(|kept| kept[position])
                && let Some(term) = self.terms.term(evaluator, &map.kind, value, annotation)?
            {
                take(self, evaluator, term, value)?;
            }
        }
        evaluator.stack.truncate(values.start);
        Ok(())
    }

    /// Goes on after an error, if bad records are skipped. `stack_len` is what the stack held before it.
    #[cold]
    fn pass_over(&mut self, evaluator: &mut Evaluator, stack_len: usize, error: Box<EvalError>) -> EvalResult {
        if error.is_fatal || !evaluator.environment.options.skip_bad_records {
            return Err(error);
        }
        evaluator.stack.truncate(stack_len);
        self.skipped.get_or_insert(error);
        Ok(())
    }

    fn note_missing_subject(&mut self, evaluator: &mut Evaluator<'a, '_>, rule: &'a Rule) {
        let Some(loss) = &rule.loss else { return };
        let stack_len = evaluator.stack.len();
        // A condition that fails was not meant for a row without a subject, and says nothing about it.
        let has_facts = loss.facts.iter().any(|fact| evaluator.keeps_a_value(fact).unwrap_or(false));
        // Without facts the row counts only if its record has no subject at all.
        if (has_facts || !self.record_has_subject) && evaluator.test(&loss.lacks_subject, 1).is_ok_and(|holds| holds[0])
        {
            self.without_subject.push(WithoutSubject { rule: evaluator.rule, has_facts });
        }
        evaluator.stack.truncate(stack_len);
    }

    fn count_missing_subjects(&mut self, record: usize, place: &dyn Fn() -> String) {
        // A record with no subject at all is named once, and not for each rule that had no use for it.
        let is_accounted_for = self.record_has_subject || self.without_subject.iter().any(|row| row.has_facts);
        let first_rule = self.without_subject[0].rule;
        for WithoutSubject { rule, has_facts } in self.without_subject.drain(..) {
            if self.skipped.is_none() && (has_facts || !is_accounted_for && rule == first_rule) {
                self.terms.counts.note_without_subject(rule, record, place);
            }
        }
    }
}
