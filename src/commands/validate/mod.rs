//! `ehri-kg validate`

mod project_shapes;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args, ValueEnum};
use ehri_kg_engine::{Format, Guard, Options};
use ehri_kg_graph::Graph;
use ehri_kg_io::Error;
use ehri_kg_pipeline::{CONFIG_FILE, Converted, Index, Project};
use ehri_kg_validate::{Baseline, Cache, Job, Results, Settings, Shapes, Statistics};

use self::project_shapes::{Owner, Selection};
use crate::arguments::{Folder, parse_jobs};
use crate::messages;
use crate::output::{ChosenBy, Content, Output};
use crate::progress::Display;

#[derive(Args)]
#[command(
    group(ArgGroup::new("what").required(true).args(["all", "entity", "shapes"])),
    after_help = "Exit status: 0 it conforms, 1 it has violations that no baseline accepts, 2 it could not be validated."
)]
pub struct Validate {
    /// Every entity and the links between them, against the files in shapes/
    #[arg(long)]
    all: bool,
    /// Only these entities
    #[arg(long, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    entity: Vec<String>,
    #[command(flatten)]
    folder: Folder,
    /// Use one language, not both
    #[arg(long, value_name = "LANGUAGE", conflicts_with = "shapes")]
    only: Option<Only>,
    /// Any shapes: SHACL, or ShEx with --shape-map
    #[arg(long, value_name = "FILE", requires = "data", conflicts_with = "dir")]
    shapes: Option<String>,
    /// The RDF files to check against --shapes, as one graph
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["all", "entity"])]
    data: Vec<PathBuf>,
    /// Which nodes must have which ShEx shape
    #[arg(long, value_name = "FILE", conflicts_with_all = ["all", "entity"])]
    shape_map: Option<String>,
    /// Write the SHACL report here, in Turtle
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Accept the violations in this earlier SHACL report, and fail only on new ones
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Threads to use [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = parse_jobs)]
    jobs: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Only {
    Shacl,
    Shex,
}

pub fn run(arguments: Validate) -> Result<(), Error> {
    // Status 1 is kept for violations.
    let results = validate(&arguments).map_err(|failure| match failure {
        Error::Failed(cause) => Error::Usage(cause),
        other => other,
    })?;
    match (results.has_new_violations(), &arguments.baseline) {
        (false, _) => Ok(()),
        (true, None) => Err(Error::failed("the graph does not conform to its shapes")),
        (true, Some(baseline)) => {
            Err(Error::Failed(format!("the graph has violations that are not in {}", baseline.display())))
        }
    }
}

fn validate(arguments: &Validate) -> Result<Results, Error> {
    let threads = arguments.jobs.unwrap_or_else(|| Options::default().threads).get();
    let baseline = arguments.baseline.as_deref().map(|path| Baseline::read(path, threads)).transpose()?;
    let (results, page) = match &arguments.shapes {
        Some(shapes) => (files(shapes, arguments, baseline, threads)?, None),
        None => entities(arguments, baseline, threads).map(|(results, page)| (results, Some(page)))?,
    };
    let mut printed = Ok(());
    if let Some(path) = arguments.report.as_deref().filter(|path| may_replace(path, arguments)) {
        printed = Output::new(Some(path)).write_bytes(results.shacl_report().as_bytes());
    }
    results.warnings.iter().for_each(|warning| messages::line(&format!("warning: {warning}")));
    if arguments.report.as_deref() != Some(Path::new("-")) {
        let pointer = page.map(|page| format!("\nopen {} for the whole report\n", page.display())).unwrap_or_default();
        printed = printed.and_then(|()| Ok(write!(io::stdout(), "{}{pointer}", results.summary())?));
    }
    match printed {
        // The verdict stands whether or not anyone reads to its end.
        Ok(()) | Err(Error::ClosedPipe) => Ok(results),
        Err(failure) => Err(failure),
    }
}

/// A report never replaces the baseline, or tonight's new violations would be known ones tomorrow.
fn may_replace(report: &Path, arguments: &Validate) -> bool {
    let mut guard = Guard::default();
    arguments.baseline.iter().for_each(|baseline| guard.protect_path("the baseline", baseline));
    let is_free = guard.check("the report", report).is_ok();
    if !is_free {
        messages::line(&format!("{} is the baseline, so it stays as it was", report.display()));
    }
    is_free
}

/// `guard` has the data.
fn check_report<'a>(
    arguments: &Validate,
    mut guard: Guard,
    shapes: impl IntoIterator<Item = &'a Shapes>,
) -> Result<(), Error> {
    shapes.into_iter().flat_map(Shapes::files).for_each(|file| guard.protect("a file of shapes", file.address(), ""));
    let extensions = Format::Turtle.extensions();
    let report = Content { role: "the report", format: "Turtle", extensions, chosen_by: ChosenBy::Command };
    Output::new(arguments.report.as_deref()).check(&report, &guard)
}

fn guard_of_files(shapes: &str, arguments: &Validate) -> Guard {
    let mut guard = Guard::default();
    guard.protect("the file of shapes", shapes, "");
    arguments.shape_map.iter().for_each(|shape_map| guard.protect("the shape map", shape_map, ""));
    arguments.data.iter().for_each(|path| guard.protect_path("a data file", path));
    guard
}

fn guard_of_entities(project: &Project, converted: &Converted, folder: &Path) -> Guard {
    let mut guard = Guard::default();
    converted
        .entities
        .iter()
        .flat_map(|entity| &entity.pages)
        .for_each(|page| guard.protect_path("a page of the graph", page));
    let names = project.merged_names().flat_map(project_shapes::paths).chain([CONFIG_FILE.to_owned()]);
    for file in names.flat_map(|name| project.read(&name)) {
        guard.protect("a file of the project", file.address(), "");
    }
    project.templates().flatten().for_each(|template| template.protect_inputs(&mut guard));
    project.merged_names().for_each(|name| guard.protect_path("the graph", &folder.join(format!("{name}.ttl"))));
    guard
}

fn files(location: &str, arguments: &Validate, baseline: Option<Baseline>, threads: usize) -> Result<Results, Error> {
    // An output that would replace an input is the graver fault, so it is named even if the shapes cannot be read.
    let shapes = Shapes::load(location, arguments.shape_map.as_deref());
    check_report(arguments, guard_of_files(location, arguments), &shapes)?;
    let (shapes, graph) = (shapes?, Graph::read(&arguments.data, threads)?);
    let names: Vec<_> = arguments.data.iter().map(|path| path.display().to_string()).collect();
    let source = format!("{}, against {}", names.join(", "), shapes.files()[0].name);
    let name = if let [only] = &names[..] { only.clone() } else { format!("{} files", names.len()) };
    let job = Job { name, part: None, triples: graph.len(), shapes: vec![shapes] };
    let mut results = ehri_kg_validate::validate(&graph, &[job], Settings { source, threads, cache: None })?;
    baseline.into_iter().for_each(|baseline| results.accept(baseline));
    Ok(results)
}

/// Also gives the path of the HTML page.
fn entities(arguments: &Validate, baseline: Option<Baseline>, threads: usize) -> Result<(Results, PathBuf), Error> {
    let (project, folder) = (arguments.folder.project.open()?, &arguments.folder.path());
    crate::leave_nothing_when_interrupted();
    let converted = Converted::open(&project, folder, &arguments.entity)?;
    let Selection { sets, mut warnings } = Selection::new(&project, &converted, arguments)?;
    if arguments.report.is_some() {
        check_report(
            arguments,
            guard_of_entities(&project, &converted, folder),
            sets.iter().flat_map(|set| &set.shapes),
        )?;
    }
    let Index { graph, key, folder: index_folder, .. } = &Index::open(&project, folder, threads, &Display::default())?;
    let jobs = sets.into_iter().map(|set| match set.owner {
        Owner::Entity => {
            let part =
                graph.part(&set.name).ok_or_else(|| Error::Failed(format!("{}.ttl has been removed", set.name)))?;
            Ok(Job { name: set.name, part: Some(part), triples: part.len(), shapes: set.shapes })
        }
        Owner::Graph { triples } => Ok(Job {
            name: set.name,
            part: None,
            triples: triples.map_or(graph.len(), |it| it as usize),
            shapes: set.shapes,
        }),
    });
    let jobs = jobs.collect::<Result<Vec<_>, Error>>()?;
    let source = format!("the graph in {}, {}", folder.display(), converted.origin);
    let cache = index_folder.as_deref().map(|folder| Cache { folder, graph_key: key });
    let mut results = ehri_kg_validate::validate(graph, &jobs, Settings { source, threads, cache })?;
    baseline.into_iter().for_each(|baseline| results.accept(baseline));
    warnings.extend(project_shapes::incompleteness(&converted).filter(|_| results.has_new_violations()));
    results.warnings.extend(warnings);

    let (links, parts) =
        (&|iri: &str| project.record_page(iri), Vec::from_iter(jobs.iter().filter_map(|job| job.part)));
    let path = |extension: &str| folder.join("validationResults").with_extension(extension);
    for (extension, bytes) in [
        ("txt", results.listing().into_bytes()),
        ("ttl", results.shacl_report().into_bytes()),
        ("csv", results.csv(links)?),
        ("html", results.html(&Statistics::of(graph, &parts), links).into_bytes()),
    ] {
        if may_replace(&path(extension), arguments) {
            Output::file(&path(extension)).write_bytes(&bytes)?;
        }
    }
    Ok((results, path("html")))
}
