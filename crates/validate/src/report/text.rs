//! The summary for the terminal, and the same with the particulars of the run.

use ehri_kg_rdf::abbreviate;

use super::{counted, description, excerpt};
use crate::results::{Results, Section};

/// The most properties without a shape that the terminal lists.
const LISTED: usize = 20;

impl Results {
    /// For each entity, its groups of violations with an example of each.
    pub fn summary(&self) -> String {
        let sections = self.sections.iter().flat_map(|section| {
            std::iter::once(totals(section) + if section.is_unchanged { " (unchanged)" } else { "" })
                .chain(groups(section))
        });
        let names = self.unmentioned.iter().take(LISTED).map(|(iri, _)| abbreviate(iri, &self.prefixes));
        let more = self.unmentioned.len().checked_sub(LISTED + 1).map(|more| format!("and {} more", more + 1));
        let names: Vec<_> = names.chain(more).collect();
        let unmentioned = (!names.is_empty()).then(|| format!("no shape mentions {}", names.join(", ")));
        printable(sections.chain(unmentioned).chain(self.against_baseline()))
    }

    /// The summary, with the date, the source, the sizes and every property that no shape mentions.
    pub fn listing(&self) -> String {
        let head = [format!("Validation of {}", self.source), format!("Date: {}", self.date)].into_iter();
        let head = head.chain(self.warnings.iter().map(|warning| format!("warning: {warning}")));
        let sections = self.sections.iter().flat_map(|section| {
            let total = format!("Total of {} for {}", counted(section.triples, "triple"), totals(section));
            [String::new(), total].into_iter().chain(groups(section))
        });
        let heading = ["", "Properties that no shape mentions, with their numbers of triples:"];
        let heading = heading.into_iter().filter(|_| !self.unmentioned.is_empty()).map(str::to_owned);
        let unmentioned =
            self.unmentioned.iter().map(|(iri, count)| format!("{count:>8}  {}", abbreviate(iri, &self.prefixes)));
        printable(head.chain(self.against_baseline()).chain(sections).chain(heading).chain(unmentioned))
    }
}

fn totals(section: &Section) -> String {
    let verdicts = section.totals.iter().map(|(language, total)| format!("{language}: {total}"));
    format!("{}: {}", section.name, verdicts.collect::<Vec<_>>().join("; "))
}

fn groups(section: &Section) -> impl Iterator<Item = String> {
    section.groups().into_iter().flat_map(|(language, members)| {
        let (count, example) = (members.len(), members[0]);
        let value = example
            .value
            .as_deref()
            .filter(|value| *value != example.focus)
            .map(|value| format!(" has {}", excerpt(value)))
            .unwrap_or_default();
        [
            format!("{count:>8}  {} ({language}): {}", example.shape, description(example)),
            format!("          for example {}{value}", excerpt(&example.focus)),
        ]
    })
}

/// Replaces control characters, so that text from the data cannot send escape sequences or start a line.
fn printable(lines: impl Iterator<Item = String>) -> String {
    lines.map(|line| line.replace(char::is_control, "\u{FFFD}") + "\n").collect()
}
