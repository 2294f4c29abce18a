//! `ehri-kg check`

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use ehri_kg_engine::Mapping;
use ehri_kg_io::{Diagnostic, Error, LocalFiles, MappingError, Severity};
use ehri_kg_pipeline::{Comparison, Project, compare_with_query};

use crate::arguments::EncodingOption;
use crate::messages;
use crate::project::ProjectOption;

#[derive(Args)]
pub struct Check {
    /// A file, a URL, or - for standard input [default: the project's templates]
    mapping: Option<String>,
    #[arg(long = "mapping", short = 'm', hide = true, conflicts_with = "mapping")]
    named_mapping: Option<String>,
    /// Also name each term from these ontologies' namespaces that they do not define
    #[arg(long, value_name = "FILE", num_args = 1..)]
    ontology: Vec<PathBuf>,
    #[command(flatten)]
    project: ProjectOption,
    #[command(flatten)]
    text: EncodingOption,
}

pub fn run(arguments: Check) -> Result<(), Error> {
    let (results, Findings { diagnostics: of_project, notes }) = match arguments.mapping.or(arguments.named_mapping) {
        Some(location) => (
            vec![Mapping::load_from(&location, &mut LocalFiles { encoding: arguments.text.encoding })],
            Findings::default(),
        ),
        None => {
            let project = arguments.project.open()?;
            let templates: Vec<_> = project.templates().collect();
            let found = compare_with_configuration(&project, &templates);
            (templates, found)
        }
    };
    let count = results.len();
    let ontologies = ehri_kg_export::Ontologies::read(&arguments.ontology)?;
    let faults = |mapping: Mapping| [mapping.warnings(), &ontologies.check(mapping.plan())].concat();
    let found = results.into_iter().flat_map(|result| result.map_or_else(|MappingError(all)| all, faults));
    let diagnostics: Vec<_> = found.chain(of_project).collect();
    if diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
        return Err(Error::Mapping(MappingError(diagnostics)));
    }
    messages::diagnostics(&diagnostics);
    notes.iter().try_for_each(|note| writeln!(std::io::stdout(), "note: {note}"))?;
    Ok(writeln!(std::io::stdout(), "{count} mapping(s) checked: no errors")?)
}

#[derive(Default)]
struct Findings {
    diagnostics: Vec<Diagnostic>,
    /// What is no fault, and may be worth knowing.
    notes: Vec<String>,
}

fn compare_with_configuration(project: &Project, templates: &[Result<Mapping, MappingError>]) -> Findings {
    let mut found = Findings::default();
    for (entity, template) in project.entity_names().zip(templates) {
        let Ok(template) = template else { continue };
        let Comparison { diagnostics, unread } = compare_with_query(project, entity, template);
        if !unread.is_empty() {
            let unread = unread.join("`, `");
            found.notes.push(format!("the query of `{entity}` selects `{unread}`, which its template does not read"));
        }
        found.diagnostics.extend(diagnostics);
    }
    found.diagnostics.extend(project.base_warnings(&Vec::from_iter(templates.iter().flatten())));
    found
}
