//! `ehri-kg diff`

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use ehri_kg_engine::Options;
use ehri_kg_io::{Error, Result};
use ehri_kg_patch::{Counts, Input, Patch, Quad, Summary, compare};
use ehri_kg_rdf::{Prefix, RDF, abbreviate};

use crate::arguments::{Folder, parse_jobs};
use crate::messages::{self, printable};
use crate::table::{self, roughly};

/// How many properties get examples, and how many characters one may have.
const EXAMPLES: usize = 10;
const EXAMPLE_CHARS: usize = 200;

#[derive(Args)]
#[command(after_help = "Exit status: 0 no difference, 1 a difference, 2 trouble.")]
pub struct Diff {
    /// An RDF file [default: show the last change of the folder's graph]
    #[arg(requires = "new", conflicts_with = "dir")]
    old: Option<PathBuf>,
    /// The file to compare it with
    new: Option<PathBuf>,
    /// What to print
    #[arg(long, short, value_enum, ignore_case = true, default_value = "summary")]
    format: Format,
    #[command(flatten)]
    folder: Folder,
    /// Threads to use [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = parse_jobs)]
    jobs: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Counts by entity, class and property, with examples
    Summary,
    /// RDF Patch
    Patch,
    /// SPARQL Update
    Sparql,
}

struct Difference {
    patch: Patch,
    /// For the classes of the subjects, and for prefixes.
    graph: Option<Input>,
    heading: String,
    entities: BTreeMap<String, Counts>,
}

/// The statuses are those of the `diff` of POSIX.
pub fn run(arguments: &Diff) -> Result<()> {
    match find(arguments).and_then(|difference| print(difference, arguments.format)) {
        Ok(0) => Ok(()),
        Ok(_) => Err(Error::Reported),
        Err(Error::Failed(cause)) => Err(Error::Usage(cause)),
        Err(other) => Err(other),
    }
}

fn find(Diff { old, new, folder, jobs, .. }: &Diff) -> Result<Difference> {
    let open = |path: &PathBuf| Input::open(path, jobs.unwrap_or_else(|| Options::default().threads).get());
    let of_files = |patch, graph| Difference { patch, graph, heading: String::new(), entities: BTreeMap::new() };
    if let Some((old, new)) = old.as_ref().zip(new.as_ref()) {
        let (mut before, mut after) = (open(old)?, open(new)?);
        let patch = compare(&mut before, &mut after)?;
        for (path, _) in [(old, &before), (new, &after)].iter().filter(|(_, input)| input.is_empty) {
            messages::line(&format!("warning: {} has no triples", path.display()));
        }
        return Ok(of_files(patch, Some(after)));
    }
    let Some(change) = ehri_kg_pipeline::last_change(&folder.project.open()?, &folder.path())? else {
        messages::line(&format!("no change of the graph in {} is recorded", folder.path().display()));
        return Ok(of_files(Patch::temporary(|_| Ok(()))?, None));
    };
    let (heading, graph) = (format!("{} ago: ", roughly(change.age)), change.graph.as_ref().map(open).transpose()?);
    Ok(Difference { patch: change.patch, graph, heading, entities: change.entities })
}

/// Gives the number of triples that differ.
fn print(difference: Difference, format: Format) -> Result<u64> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout());
    let rows = match format {
        Format::Summary => print_summary(difference)?,
        Format::Patch => difference.patch.write(&mut out)?,
        Format::Sparql => difference.patch.write_sparql(&mut out)?,
    };
    Ok(out.flush().map(|()| rows)?)
}

fn print_summary(Difference { patch, mut graph, heading, entities }: Difference) -> Result<u64> {
    let Summary { total, classes, properties, examples } = Summary::new(&patch, graph.as_mut())?;
    if total.sum() == 0 {
        return Ok(0);
    }
    let (mut prefixes, mut out) = (graph.map(|graph| graph.prefixes).unwrap_or_default(), io::stdout());
    if prefixes.iter().all(|prefix| prefix.name() != "rdf:") {
        prefixes.extend(Prefix::new("rdf:", RDF));
    }
    writeln!(out, "{heading}{total}")?;
    let class = |class: Option<String>| class.map_or("(none)".into(), |class| short(&class, &prefixes));
    print_table("entity", entities.into_iter())?;
    print_table("class", classes.into_iter().map(|(name, counts)| (class(name), counts)))?;
    print_table("property", properties.iter().map(|(name, &counts)| (short(name, &prefixes), counts)))?;
    writeln!(out, "\nexamples")?;
    for (property, _) in largest_first(properties.into_iter()).into_iter().take(EXAMPLES) {
        for (sign, quad) in
            ['-', '+'].iter().zip(&examples[&property]).filter_map(|(sign, quad)| Some((sign, quad.as_ref()?)))
        {
            let line = Quad(quad).terms().map(|term| short(term, &prefixes)).join(" ");
            let cut = line.char_indices().nth(EXAMPLE_CHARS).map(|(at, _)| format!("{}…", &line[..at]));
            writeln!(out, "{sign} {}", cut.as_ref().unwrap_or(&line).trim_end())?;
        }
    }
    Ok(total.sum())
}

fn short(term: &str, prefixes: &[Prefix]) -> String {
    let iri = term.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
    printable(&iri.map_or(term.into(), |iri| abbreviate(iri, prefixes)))
}

fn largest_first(rows: impl Iterator<Item = (String, Counts)>) -> Vec<(String, Counts)> {
    let mut rows = Vec::from_iter(rows);
    rows.sort_by_key(|(_, counts)| std::cmp::Reverse(counts.sum()));
    rows
}

fn print_table(title: &str, rows: impl Iterator<Item = (String, Counts)>) -> io::Result<()> {
    let rows = largest_first(rows);
    if rows.is_empty() {
        return Ok(());
    }
    writeln!(io::stdout())?;
    let cells = |(name, Counts { added, removed })| [name, added.to_string(), format!("{removed:>7}")];
    table::print([title, "added", "removed"], rows.into_iter().map(cells))
}
