//! `ehri-kg why`

use std::io::{self, BufWriter, Write};

use clap::Args;
use ehri_kg_browse::meanings;
use ehri_kg_engine::{Explained, Origin, Provenance, Question, SourceValue};
use ehri_kg_io::{Diagnostic, Error, Severity, with_commas};
use ehri_kg_pipeline::{Answer, Why};
use ehri_kg_rdf::{Prefix, with_standard_prefixes};
use oxrdf::TermRef;
use oxrdf::vocab::{rdf, xsd};

use crate::arguments::Folder;
use crate::graph::resource_names;
use crate::mapping::MappingOptions;
use crate::messages;
use crate::terminal::{self, printable};

/// How much is shown of one text, and how many values of one field.
const MAX_CHARACTERS: usize = 200;
const MAX_VALUES: usize = 10;

#[derive(Args)]
pub struct Arguments {
    /// A whole IRI, a prefixed name such as country:at, or what follows the graph's base, such as countries/at
    iri: String,
    /// Only the triples with this predicate, such as rico:name
    predicate: Option<String>,
    #[command(flatten)]
    folder: Folder,
    /// Run this mapping, in place of reading the folder's graph
    #[arg(long, short, value_name = "FILE", conflicts_with_all = ["dir", "project"])]
    mapping: Option<String>,
    #[command(flatten, next_help_heading = "With --mapping")]
    run: MappingOptions,
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    let (answer, prefixes) = match &arguments.mapping {
        Some(location) => ask_mapping(arguments, location)?,
        None => ask_folder(arguments)?,
    };
    if !answer.outdated.is_empty() {
        let message = format!(
            "the graph is older than the templates or the data of {}. This is what they give now, where the graph has \
             the resource; `ehri-kg convert` brings it up to date",
            answer.outdated.join(", ")
        );
        messages::diagnostics(&[Diagnostic::new(Severity::Warning, message, None)]);
    }
    if answer.provenance.triples().is_empty() {
        let predicate = arguments.predicate.as_ref().map(|name| format!(" and the predicate {name}"));
        return Err(Error::Failed(format!(
            "no triple has the subject {}{}",
            arguments.iri,
            predicate.unwrap_or_default()
        )));
    }
    let mut out = BufWriter::new(io::stdout().lock());
    print(&answer.provenance, &prefixes, &mut out)?;
    if answer.other_pages > 0 {
        writeln!(
            out,
            "\n{} more page(s) repeat some of these triples, and are not counted",
            with_commas(answer.other_pages)
        )?;
    }
    Ok(out.flush()?)
}

fn ask_mapping(arguments: &Arguments, location: &str) -> Result<(Answer, Vec<Prefix>), Error> {
    let mapping = arguments.run.load(location)?;
    let (question, prefixes) = question(arguments, mapping.prefixes(), "");
    let provenance = mapping.provenance(&arguments.run.options(&mapping)?, &question)?;
    Ok((Answer { provenance, ..Answer::default() }, prefixes))
}

fn ask_folder(arguments: &Arguments) -> Result<(Answer, Vec<Prefix>), Error> {
    let project = arguments.folder.project.open()?;
    let why = Why::open(&project, &arguments.folder.path())?;
    let declared = why.prefixes()?;
    let unnamed = declared.iter().find(|prefix| prefix.name() == ":").map(Prefix::namespace);
    let (question, prefixes) = question(arguments, &declared, project.base().or(unnamed).unwrap_or_default());
    Ok((why.ask(&question)?, prefixes))
}

/// Also gives the prefixes that it was read with.
fn question(arguments: &Arguments, declared: &[Prefix], base: &str) -> (Question, Vec<Prefix>) {
    let prefixes = with_standard_prefixes(declared);
    let predicates = match arguments.predicate.as_deref().map(str::trim) {
        None => Vec::new(),
        Some("a") => vec![rdf::TYPE.as_str().into()],
        Some(name) => meanings(name, &prefixes, base),
    };
    let subjects =
        resource_names(&arguments.iri).into_iter().flat_map(|name| meanings(name, &prefixes, base)).collect();
    (Question { subjects, predicates }, prefixes)
}

fn print(provenance: &Provenance, prefixes: &[Prefix], out: &mut impl Write) -> io::Result<()> {
    let term = |term: TermRef| match term {
        TermRef::Literal(text) => match (text.language(), text.datatype()) {
            (Some(tag), _) => format!("{}@{tag}", quoted(text.value())),
            (None, xsd::STRING) => quoted(text.value()),
            (None, datatype) => format!("{}^^{}", quoted(text.value()), terminal::term(datatype.into(), prefixes)),
        },
        node => terminal::term(node, prefixes),
    };
    let mut last_subject = None;
    for Explained { quad, origins, more } in provenance.triples() {
        if last_subject.replace(&quad.subject) != Some(&quad.subject) {
            writeln!(out, "{}", quad.subject)?;
        }
        let graph = if quad.graph_name.is_default_graph() { String::new() } else { format!(" in {}", quad.graph_name) };
        writeln!(out, "\n{} {}{graph}", term(quad.predicate.as_ref().into()), term(quad.object.as_ref()))?;
        origins.iter().flat_map(lines).try_for_each(|line| writeln!(out, "{}", printable(&line)))?;
        if *more > 0 {
            writeln!(out, "  … and {} more", with_commas(*more))?;
        }
    }
    Ok(())
}

fn lines(Origin { statement, record, values }: &Origin) -> impl Iterator<Item = String> {
    let statement = statement.iter().map(|place| format!("{}:{}", place.file.name, place.line_and_column().0));
    let heading = statement.chain(record.clone()).collect::<Vec<_>>().join(" from ");
    std::iter::once(format!("  {heading}")).chain(values.iter().map(|SourceValue { field, values, record }| {
        let shown = values.iter().take(MAX_VALUES).map(|value| quoted(value)).collect::<Vec<_>>().join(", ");
        let rest = match values.len() {
            0 => "no value".into(),
            count if count > MAX_VALUES => format!(" and {} more", with_commas(count - MAX_VALUES)),
            _ => String::new(),
        };
        let record = record.as_ref().map(|record| format!(" from {record}")).unwrap_or_default();
        format!("    {field} = {shown}{rest}{record}")
    }))
}

fn quoted(text: &str) -> String {
    let end = text.char_indices().nth(MAX_CHARACTERS).map_or(text.len(), |(at, _)| at);
    format!("\"{}\"{}", printable(&text[..end]).replace('"', "\\\""), if end < text.len() { "…" } else { "" })
}
