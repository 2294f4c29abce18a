//! The standard [validation report](https://www.w3.org/TR/shacl/#validation-report).

use ehri_kg_rdf::XSD;
use oxrdf::Literal;

use super::description;
use crate::results::{Finding, Results};
use crate::{DC, SH};

impl Results {
    /// It has every violation, also those that a baseline accepts. A failure in ShEx takes the nearest of SHACL's
    /// constraint components.
    pub fn shacl_report(&self) -> String {
        let text = |text: &str| Literal::new_simple_literal(text).to_string();
        let mut report =
            format!("@prefix dc: <{DC}> .\n@prefix sh: <{SH}> .\n@prefix xsd: <{XSD}> .\n\n[] a sh:ValidationReport");
        report +=
            &format!(" ;\n    dc:date {}^^xsd:dateTime ;\n    dc:source {}", text(&self.date), text(&self.source));
        report.extend(self.warnings.iter().map(|warning| format!(" ;\n    dc:description {}", text(warning))));
        report += &format!(" ;\n    sh:conforms {}", self.conforms());
        for Finding { violation, .. } in self.findings() {
            let own_message = violation.messages.is_empty().then(|| text(&description(violation)));
            let fields = [
                ("focusNode", Some(&violation.focus)),
                ("resultPath", violation.path.as_ref()),
                ("value", violation.value.as_ref()),
                ("sourceShape", Some(&violation.source)),
                ("sourceConstraint", violation.constraint.as_ref()),
                ("sourceConstraintComponent", Some(&violation.component)),
                ("resultSeverity", Some(&violation.severity)),
            ];
            let messages =
                violation.messages.iter().chain(&own_message).map(|message| ("resultMessage", Some(message)));
            report += " ;\n    sh:result [\n        a sh:ValidationResult";
            let fields = fields.into_iter().chain(messages);
            report.extend(fields.filter_map(|(name, term)| Some(format!(" ;\n        sh:{name} {}", term?))));
            report.extend(violation.rule.iter().map(|rule| format!(" ;\n        dc:identifier {rule}")));
            report += "\n    ]";
        }
        report + " .\n"
    }
}
