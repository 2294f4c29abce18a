//! One page with no script and no outside file, for archivists.

use std::collections::BTreeSet;

use ehri_kg_rdf::abbreviate;
use html_escape::encode_double_quoted_attribute as escape;
use oxrdf::Term;

use super::{Links, counted, description, excerpt, record_page, with_commas};
use crate::results::{Results, Section, Total};
use crate::statistics::{ClassStatistics, Statistics};
use crate::verdict::{Language, Violation};

/// The most records that the page lists for one group.
const LISTED: usize = 500;

impl Results {
    pub fn html(&self, statistics: &Statistics, links: Links) -> String {
        let total = Total::of(self.findings().map(|finding| &finding.violation));
        let verdict = if self.conforms() { "conforms to its shapes".into() } else { format!("has {total}") };
        let class = if self.has_new_violations() { "bad" } else { "good" };
        let mut verdict = format!("<p class=\"verdict {class}\">The graph {verdict}.</p>\n");
        verdict
            .extend(self.against_baseline().map(|line| format!("<p>Checked {line}. Only new ones are listed.</p>\n")));
        verdict.extend(self.warnings.iter().map(|warning| format!("<p class=\"bad\">{}</p>\n", escape(warning))));
        let violations: String = self.sections.iter().map(|section| violations(section, links)).collect();
        format!(
            include_str!("page.html"),
            style = include_str!("page.css"),
            source = escape(&self.source),
            date = self.date,
            verdict = verdict,
            entities = self.entities(),
            violations = if violations.is_empty() { "<p>None.</p>" } else { &violations },
            unmentioned = self.unmentioned_table(),
            classes = statistics.0.iter().map(|class| self.class(class)).collect::<String>(),
        )
    }

    fn entities(&self) -> String {
        let languages: BTreeSet<_> = self.sections.iter().flat_map(|section| section.totals.keys()).collect();
        let head: String = languages.iter().map(|language| format!("<th>{language}</th>")).collect();
        let rows = self.sections.iter().map(|section| {
            let verdicts = languages.iter().map(|language| match section.totals.get(language) {
                Some(total) => {
                    format!("<td class=\"{}\">{total}</td>", if total.violations == 0 { "good" } else { "bad" })
                }
                None => "<td>no shapes</td>".into(),
            });
            let (name, triples, verdicts) =
                (escape(&section.name), with_commas(section.triples), String::from_iter(verdicts));
            format!("<tr><td>{name}</td><td class=\"n\">{triples}</td>{verdicts}</tr>\n")
        });
        format!("<tr><th>Entity</th><th class=\"n\">Triples</th>{head}</tr>\n{}", String::from_iter(rows))
    }

    fn unmentioned_table(&self) -> String {
        let rows = self.unmentioned.iter().map(|(iri, count)| {
            let name = abbreviate(iri, &self.prefixes);
            format!("<tr><td>{}</td><td class=\"n\">{}</td></tr>\n", escape(&name), with_commas(*count))
        });
        match String::from_iter(rows).as_str() {
            "" => "<p>None.</p>".into(),
            rows => format!("<table><tr><th>Property</th><th class=\"n\">Triples</th></tr>\n{rows}</table>"),
        }
    }

    fn class(&self, ClassStatistics { iri, nodes, properties }: &ClassStatistics) -> String {
        let short = |iri: &str| escape(&abbreviate(iri, &self.prefixes)).into_owned();
        let rows = properties.iter().map(|(property, count)| {
            // Rounded down, so that 100% means all.
            let share = (count * 1000 / nodes) as f64 / 10.0;
            let bar = format!("<meter max=\"{nodes}\" value=\"{count}\"></meter>");
            let (property, count) = (short(property), with_commas(*count));
            format!("<tr><td>{property}</td><td class=\"n\">{count}</td><td class=\"n\">{share:.1}%</td><td>{bar}</td></tr>\n")
        });
        let head = "<tr><th>Field</th><th class=\"n\">Filled in</th><th class=\"n\">Share</th><th></th></tr>";
        details_element(*nodes, &short(iri), &format!("<table>{head}\n{}</table>", rows.collect::<String>()))
    }
}

fn violations(section: &Section, links: Links) -> String {
    let groups = section.groups().into_iter().map(|(language, members)| group(language, &members, links));
    match String::from_iter(groups).as_str() {
        "" => String::new(),
        groups => format!("<h3>{}</h3>\n{groups}", escape(&section.name)),
    }
}

fn group(language: Language, members: &[&Violation], links: Links) -> String {
    let rows = members.iter().take(LISTED).map(|violation| {
        let node = violation.focus.trim_start_matches('<').trim_end_matches('>');
        let record = match record_page(violation, links) {
            Some(url) => format!("<a href=\"{}\">{}</a>", escape(&url), escape(node)),
            None => escape(node).into_owned(),
        };
        // The quotes show a space at either end.
        let value = violation.value.as_deref().map(|value| match value.parse() {
            Ok(Term::Literal(literal)) => format!("<q>{}</q>", escape(&excerpt(literal.value()))),
            _ => escape(&excerpt(value)).into_owned(),
        });
        format!("<tr><td>{record}</td><td><bdi>{}</bdi></td></tr>\n", value.unwrap_or_default())
    });
    let mut body = format!("<table><tr><th>Record</th><th>Value</th></tr>\n{}</table>", rows.collect::<String>());
    if members.len() > LISTED {
        body += &format!("<p>validationResults.csv has {}.</p>", counted(members.len() - LISTED, "further violation"));
    }
    let (description, shape) = (escape(&description(members[0])).into_owned(), escape(&members[0].shape));
    details_element(members.len(), &format!("{description} <small>{shape}, {language}</small>"), &body)
}

fn details_element(count: usize, title: &str, body: &str) -> String {
    format!("<details><summary><b>{}</b> {title}</summary>\n{body}</details>\n", with_commas(count))
}
