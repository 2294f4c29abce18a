//! Results as text, as a SHACL report, as a table and as a page.

mod csv;
mod html;
mod text;
mod turtle;

use std::fmt;

use ehri_kg_io::{counted, with_commas};

use crate::results::{Results, Total};
use crate::verdict::Violation;

/// The most characters of a value that a person is shown.
const EXCERPT: usize = 160;

/// Gives the address of the record that an IRI stands for.
type Links<'a> = &'a dyn Fn(&str) -> Option<String>;

fn record_page(violation: &Violation, links: Links) -> Option<String> {
    let address = links(violation.focus.strip_prefix('<')?.strip_suffix('>')?);
    address.filter(|url| ["https://", "http://"].iter().any(|start| url.starts_with(start)))
}

fn excerpt(value: &str) -> String {
    value.char_indices().nth(EXCERPT).map_or_else(|| value.into(), |(end, _)| format!("{}…", &value[..end]))
}

/// What is wrong, as the rest of a sentence about a node.
fn description(violation: &Violation) -> String {
    format!("{} {}", violation.property.as_deref().unwrap_or("the node"), violation.cause)
}

/// One language's verdict in a few words.
impl fmt::Display for Total {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.violations {
            0 => out.write_str("conforms"),
            count => write!(out, "{} at {}", counted(count, "violation"), counted(self.nodes, "node")),
        }
    }
}

impl Results {
    /// `None` if there is no baseline.
    fn against_baseline(&self) -> Option<String> {
        let (gone, known) = (with_commas(self.gone?), self.findings().filter(|finding| finding.is_known).count());
        let new = counted(self.findings().count() - known, "new violation");
        Some(format!("against the baseline: {new}, {} known and accepted, {gone} gone", with_commas(known)))
    }
}

#[cfg(test)]
mod tests {
    use oxrdf::Literal;

    use super::*;
    use crate::testing::{graph, shacl, shex};
    use crate::verdict::Language;
    use crate::{Job, SH, Settings, Statistics, validate};

    /// SHACL wants a number for `:p`. ShEx wants one that is below 10, and no `:q`.
    fn results(data: &str) -> Results {
        let shacl = shacl(":S sh:targetSubjectsOf :p ; sh:property [ sh:path :p ; sh:datatype xsd:integer ] .");
        let shex = shex(":S { :p xsd:integer MAXEXCLUSIVE 10 ; :q . {0} }", "{FOCUS :p _}@:S");
        let job = Job { name: "units".into(), part: None, triples: 1, shapes: vec![shacl, shex] };
        validate(&graph(data), &[job], Settings { source: "<i>\"".into(), threads: 1, cache: None }).unwrap()
    }

    #[test]
    fn a_fault_that_both_languages_find_is_reported_once() {
        let results = results(":a :p 'x' ; :q 1 . :b :p 11 . :c :p 1 ; :r 1 .");
        let summary = results.summary();
        assert!(
            summary.starts_with("units: SHACL: 1 violation at 1 node; ShEx: 3 violations at 2 nodes\n"),
            "{summary}"
        );
        assert!(summary.ends_with("no shape mentions :r\n"), "{summary}");
        let found: Vec<_> =
            results.findings().map(|it| (it.language, it.violation.property.as_deref().unwrap())).collect();
        assert_eq!(found, [(Language::Shacl, ":p"), (Language::Shex, ":p"), (Language::Shex, ":q")]);
    }

    #[test]
    fn text_from_the_data_stays_text_in_every_report() {
        let results = results(r#":a :p "=<b>\"\u009B" ."#);
        assert!(!results.summary().contains('\u{9b}'));

        let links = &|_: &str| Some("javascript:alert(1)".into());
        let page = results.html(&Statistics::default(), links);
        assert!(
            page.contains("<q>=&lt;b&gt;&quot;") && !page.contains("javascript:") && !page.contains("<i>"),
            "{page}"
        );

        let table = String::from_utf8(results.csv(links).unwrap()).unwrap();
        assert!(table.contains(",\"'=<b>\"\"\u{9b}\",") && !table.contains("javascript:"), "{table}");

        let report = graph(&results.shacl_report());
        let values = report.pairs(report.iri(&format!("{SH}value")).unwrap());
        assert_eq!(
            Vec::from_iter(values.iter().map(|[_, id]| report.term(*id))),
            [Literal::from("=<b>\"\u{9b}").as_ref().into()]
        );
    }

    #[test]
    fn numbers_and_long_values_are_made_readable() {
        assert_eq!([0, 1, 1_002_003].map(|count| counted(count, "page")), ["0 pages", "1 page", "1,002,003 pages"]);
        assert_eq!(excerpt(&"é".repeat(EXCERPT + 1)), "é".repeat(EXCERPT) + "…");
    }
}
