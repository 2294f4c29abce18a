//! Words a fault for people, and gives its terms for the report.

use ehri_kg_graph::Id;
use oxrdf::{Term, TermRef};

use super::check::Fault;
use super::compile::{Constraint, Program, Shape, own_term};
use super::document::Document;
use super::sparql::Solution;
use crate::terms::{Terms, show, text_of};
use crate::typing::Goal;
use crate::verdict::{Violation, component_of};
use crate::{SH, cause};

pub struct Writer<'a> {
    pub document: &'a Document,
    pub terms: &'a Terms<'a>,
    pub program: &'a Program,
    /// The shape whose target led to the faults.
    pub root: &'a Shape,
}

impl Writer<'_> {
    pub fn violation(&self, goal: Goal, constraint: &Constraint, fault: Fault) -> Violation {
        let (document, shape) = (self.document, &self.program.shapes[goal.shape]);
        let in_full = |id: Id| self.terms.term(id).to_string();
        let messages = document.values(shape.node, "message").into_iter().map(|id| document.graph.term(id).into());
        let mut messages: Vec<Term> = messages.collect();
        let severity = document.value(shape.node, "severity").map(|id| document.graph.term(id).to_string());
        let mut violation = Violation {
            shape: document.show(self.root.node),
            property: shape.path.as_ref().map(|path| path.in_turtle(&|id| self.show(self.terms.term(id)))),
            cause: self.cause(constraint, &messages),
            focus: in_full(goal.node),
            value: None,
            path: shape.path.as_ref().map(|path| path.in_turtle(&in_full)),
            component: component_of(&constraint.parameter),
            severity: severity.unwrap_or_else(|| format!("<{SH}Violation>")),
            source: own_term(document.graph.term(shape.node)).to_string(),
            constraint: None,
            rule: Some(format!("\"{}\"", constraint.key)),
            messages: Vec::new(),
        };
        match fault {
            Fault::Node => {}
            Fault::Value(value) => violation.value = Some(in_full(value)),
            Fault::Triple([predicate, object]) => {
                self.set_predicate(&mut violation, self.terms.term(predicate));
                violation.value = Some(in_full(object));
            }
            Fault::Solution(solution) => {
                let Solution { origin, path, value, messages: own } = *solution;
                path.inspect(|path| self.set_predicate(&mut violation, path.as_ref()));
                violation.value = value.map(|value| value.to_string());
                violation.component = origin.component.to_string();
                violation.constraint = origin.constraint.as_ref().map(Term::to_string);
                violation.cause = origin.cause.clone();
                messages = own;
            }
        }
        violation.messages = messages.iter().map(Term::to_string).collect();
        violation
    }

    fn show(&self, term: TermRef) -> String {
        show(term, self.document.graph.prefixes())
    }

    fn set_predicate(&self, violation: &mut Violation, predicate: TermRef) {
        (violation.property, violation.path) = (Some(self.show(predicate)), Some(predicate.to_string()));
    }

    /// Describes the failed constraint, and adds the shape's `sh:message` if it has one.
    fn cause(&self, Constraint { parameter, argument, .. }: &Constraint, messages: &[Term]) -> String {
        let argument = if self.document.is_blank(*argument) { String::new() } else { self.document.show(*argument) };
        let sentence = cause::sentence(parameter, &argument);
        let messages: Vec<_> = messages.iter().map(|message| text_of(message.as_ref())).collect();
        match (messages.join(", ").as_str(), parameter.as_str()) {
            ("", _) => sentence,
            (message, "pattern") => format!("has the wrong form ({message})"),
            (message, _) => format!("{sentence} ({message})"),
        }
    }
}
