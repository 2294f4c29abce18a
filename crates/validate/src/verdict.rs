//! What one set of shapes finds in one graph.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::SH;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Language {
    Shacl,
    Shex,
}

impl fmt::Display for Language {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(if *self == Self::Shacl { "SHACL" } else { "ShEx" })
    }
}

/// A constraint that a node fails.
///
/// `shape`, `property` and `cause` are worded for people, and reports group violations by them. The other fields
/// are RDF terms in Turtle syntax, for the SHACL report.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Violation {
    pub shape: String,
    pub property: Option<String>,
    pub cause: String,
    pub focus: String,
    pub value: Option<String>,
    pub path: Option<String>,
    pub component: String,
    pub severity: String,
    pub source: String,
    /// The value of `sh:sparql`, if such a constraint found it.
    pub constraint: Option<String>,
    /// A literal that tells the constraint from others of its kind in the same shape, for a baseline.
    pub rule: Option<String>,
    /// Those that the shapes give for it.
    pub messages: Vec<String>,
}

/// `<…#MinCountConstraintComponent>` for `minCount`.
pub fn component_of(parameter: &str) -> String {
    format!("<{SH}{}{}ConstraintComponent>", parameter[..1].to_uppercase(), &parameter[1..])
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// How many pairs of a node and a shape were checked, without the nodes that the data lacks.
    pub checked: usize,
    /// How many more would have been, if their shapes were not deactivated.
    pub deactivated: usize,
    pub violations: Vec<Violation>,
}

impl Verdict {
    /// Whether the shapes reached no node, so that it says nothing about the data.
    pub fn is_vacuous(&self) -> bool {
        self.checked + self.deactivated == 0 && self.violations.is_empty()
    }
}
