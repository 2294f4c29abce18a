//! `ehri-kg link`

use std::path::{Path, PathBuf};

use clap::Args;
use ehri_kg_engine::{Credentials, Diagnostic, File, Files, Guard, LocalFiles, Severity};
use ehri_kg_link::recipe::Side;
use ehri_kg_link::{Format, Notice, Outcome, Recipe, Settings, default_review_file};

use crate::arguments::EncodingOption;
use crate::bundles::PROJECT;
use crate::messages;
use crate::output::{ChosenBy, Content, Output};
use ehri_kg_io::Error;

const REVIEW_FILE: Content =
    Content { role: "the review file", format: "CSV", extensions: &["csv", "tsv"], chosen_by: ChosenBy::Command };

#[derive(Args)]
pub struct Link {
    /// A recipe (built in: video-games, people-cdec, languages-dbpedia), or the left source
    #[arg(value_name = "RECIPE|LEFT")]
    first: String,
    /// The right source: a table, JSON, XML or RDF file, a database or a SPARQL endpoint
    #[arg(requires = "label")]
    right: Option<String>,
    /// Where to write the links [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// csv, turtle, quickstatements-csv, quickstatements-v1 or sssom [default: by the extension of -o, the recipe's, or csv]
    #[arg(long, short)]
    format: Option<Format>,
    /// Also link labels that are alike, where that is safe
    #[arg(long)]
    fuzzy: bool,
    /// A fixed least score for a fuzzy link, from 0.5 to 1 [default: what the data shows to be safe]
    #[arg(long, value_name = "SCORE")]
    threshold: Option<f32>,
    /// The file of doubtful pairs and of your decisions [default: RECIPE.review.csv or LEFT-RIGHT.review.csv]
    #[arg(long, value_name = "FILE")]
    review: Option<PathBuf>,
    /// For QuickStatements, the property that takes the id, such as P268
    #[arg(long, value_name = "P")]
    property: Option<String>,
    /// For QuickStatements, the item to cite as the source
    #[arg(long, value_name = "Q")]
    stated_in: Option<String>,
    /// Read LOCATION in place of the recipe's left, right or linked source
    #[arg(long, value_name = "NAME=LOCATION", conflicts_with = "right")]
    source: Vec<String>,
    /// Leave out and count a row that cannot be read or looks like a total or a footnote, and go on
    #[arg(long)]
    skip_bad_records: bool,
    /// Read a row of a table that looks like a total, a heading or a footnote as a record
    #[arg(long)]
    keep_doubtful_rows: bool,
    #[command(flatten)]
    text: EncodingOption,
    #[command(flatten)]
    columns: Columns,
    #[command(flatten)]
    services: Services,
    #[command(flatten)]
    project: crate::arguments::ProjectOption,
}

#[derive(Args)]
#[group(requires = "right", multiple = true)]
#[command(next_help_heading = "Two sources without a recipe")]
struct Columns {
    /// The column, variable or path of the id [default: id; in RDF, the subject]
    #[arg(long, value_name = "COL")]
    id: Option<String>,
    /// That of the label; name several for other titles or languages. In RDF, a predicate
    #[arg(long, value_name = "COL")]
    label: Vec<String>,
    /// That of a year or date; years that differ block a link
    #[arg(long, value_name = "COL")]
    year: Option<String>,
    /// Other fields, which must be the same, or with --fuzzy add to the score
    #[arg(long, value_name = "COL", num_args = 1..)]
    also: Vec<String>,
    /// The SPARQL, SQL, JSONPath or XPath that gives the rows
    #[arg(long)]
    query: Option<String>,
    /// In RDF without a query, the class of the records
    #[arg(long)]
    class: Option<String>,
    /// The right source's --id, where it differs
    #[arg(long, value_name = "COL")]
    right_id: Option<String>,
    /// Its --label
    #[arg(long, value_name = "COL")]
    right_label: Vec<String>,
    /// Its --year
    #[arg(long, value_name = "COL")]
    right_year: Option<String>,
    /// Its --also
    #[arg(long, value_name = "COL", num_args = 1..)]
    right_also: Vec<String>,
    /// Its --class
    #[arg(long, value_name = "CLASS")]
    right_class: Option<String>,
    /// The query for the left source alone
    #[arg(long, value_name = "QUERY")]
    left_query: Option<String>,
    /// The query for the right source alone
    #[arg(long, value_name = "QUERY")]
    right_query: Option<String>,
    /// What makes a left id an IRI
    #[arg(long, value_name = "IRI")]
    left_prefix: Option<String>,
    /// What makes a right id an IRI
    #[arg(long, value_name = "IRI")]
    right_prefix: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Endpoints and databases")]
struct Services {
    /// Your email or web address, which Wikidata asks for in the User-Agent
    #[arg(long, env = "EHRI_KG_CONTACT", value_name = "ADDRESS")]
    contact: Option<String>,
    /// The folder that keeps the endpoints' results
    #[arg(long, value_name = "DIR", default_value = "link-cache")]
    cache: PathBuf,
    /// Ask the endpoints again, whatever the cache holds
    #[arg(long)]
    refresh: bool,
    /// Sent to every endpoint and database whose URL names no user
    #[arg(long, short, value_name = "NAME")]
    username: Option<String>,
    /// With --username; the variable keeps it out of the process list
    #[arg(long, short, env = "EHRI_KG_PASSWORD", hide_env_values = true, allow_hyphen_values = true)]
    password: Option<String>,
}

pub fn run(arguments: Link) -> Result<(), Error> {
    let mut guard = Guard::default();
    let (recipe, default_review) = recipe(&arguments, &mut guard)?;
    let Link { output, format, review, text, services, skip_bad_records, keep_doubtful_rows, .. } = arguments;
    let (output, review) = (Output::new(output.as_deref()), review.unwrap_or(default_review));
    let (format, chosen_by) = match format {
        Some(format) => (format, ChosenBy::FormatOption),
        None => (Format::for_extension(&output.extension(), recipe.output.format), ChosenBy::Command),
    };
    format.check(&recipe.output)?;
    let review_output = Output::file(&review);
    review_output.check(&REVIEW_FILE, &guard)?;
    guard.protect_path(REVIEW_FILE.role, &review);
    let (name, extensions) = (format.to_string(), format.extensions());
    output.check(&Content { role: "the links", format: &name, extensions, chosen_by }, &guard)?;

    // A password that is set for some other work must not go to a public endpoint.
    let password = services.password.filter(|_| services.username.is_some());
    let settings = Settings {
        review: &review,
        cache: &services.cache,
        refresh: services.refresh,
        encoding: text.encoding,
        skip_bad_records,
        keep_doubtful_rows,
        credentials: Credentials { username: services.username, password },
        notify: &|notice| match notice {
            Notice::Progress(message) => messages::line(&message),
            Notice::Warning(message) => {
                messages::diagnostics(&[Diagnostic { severity: Severity::Warning, message, place: None }]);
            }
        },
    };
    let outcome = ehri_kg_link::link(&recipe, &settings)?;
    let links = outcome.links_as(format)?;
    outcome.review_file().map_or(Ok(()), |bytes| review_output.write_bytes(bytes))?;
    output.write_bytes(&links)?;
    summarise(&outcome, &review);
    // Freeing millions of records one by one would only delay the exit.
    std::mem::forget(outcome);
    Ok(())
}

/// The recipe with the call's options applied, and where its review file is by default. Tells `guard` of its files.
fn recipe(arguments: &Link, guard: &mut Guard) -> Result<(Recipe, PathBuf), Error> {
    let (mut recipe, review) = match &arguments.right {
        Some(right) => {
            (from_columns(&arguments.first, right, &arguments.columns), default_review_file(&[&arguments.first, right]))
        }
        None => from_file(&arguments.first, &arguments.project, guard)?,
    };
    // A source that `--source` replaces may be read in the next run.
    recipe.protect_sources(guard);
    arguments.source.iter().try_for_each(|assignment| recipe.replace_source(assignment))?;
    recipe.protect_sources(guard);
    recipe.matching.fuzzy |= arguments.fuzzy;
    recipe.matching.threshold = arguments.threshold.or(recipe.matching.threshold);
    recipe.output.property = arguments.property.clone().or(recipe.output.property);
    recipe.output.stated_in = arguments.stated_in.clone().or(recipe.output.stated_in);
    recipe.endpoints.contact = arguments.services.contact.clone().or(recipe.endpoints.contact);
    Ok((recipe, review))
}

fn from_file(
    location: &str,
    project: &crate::arguments::ProjectOption,
    guard: &mut Guard,
) -> Result<(Recipe, PathBuf), Error> {
    let name = location.trim_start_matches("recipes/").trim_end_matches(".toml");
    let built_in = PROJECT.iter().find(|(path, _)| *path == format!("recipes/{name}.toml"));
    // After `init`, the name of a built-in recipe means the user's own copy.
    let copy = project.own_file(&format!("recipes/{name}.toml"))?;
    let own = [location].into_iter().chain(copy.as_deref()).find(|path| Path::new(path).is_file());
    let project = project.open()?;
    if let (None, Some((_, text))) = (own, built_in) {
        return Ok((Recipe::parse(&project.rebased(File::named(name, text)))?, format!("{name}.review.csv").into()));
    }
    let file = LocalFiles::default().read(own.unwrap_or(location), "").map_err(Error::Usage)?;
    guard.protect("the recipe", file.address(), "");
    let recipe = Recipe::parse(&project.rebased(file)).map_err(|error| match location.ends_with(".toml") {
        true => error,
        false => Error::Usage(format!("give a recipe, or two sources and --label; as a recipe, {error}")),
    })?;
    let folder = own.and_then(|path| Path::new(path).parent()).unwrap_or(Path::new(""));
    let review = recipe.output.review.clone().unwrap_or_else(|| default_review_file(&[location]));
    Ok((recipe, folder.join(review)))
}

fn from_columns(left: &str, right: &str, columns: &Columns) -> Recipe {
    let or = |own: &Vec<String>, shared: &Vec<String>| if own.is_empty() { shared.clone() } else { own.clone() };
    let shared = |source: &str, query: &Option<String>, prefix: &Option<String>| Side {
        source: source.to_owned(),
        class: columns.class.clone(),
        query: query.clone().or(columns.query.clone()),
        prefix: prefix.clone(),
        id: columns.id.clone().unwrap_or("id".into()),
        label: columns.label.clone(),
        year: columns.year.clone(),
        also: columns.also.clone(),
        ..Side::default()
    };
    let left = shared(left, &columns.left_query, &columns.left_prefix);
    let right = Side {
        id: columns.right_id.clone().unwrap_or(left.id.clone()),
        label: or(&columns.right_label, &left.label),
        year: columns.right_year.clone().or(left.year.clone()),
        also: or(&columns.right_also, &left.also),
        class: columns.right_class.clone().or(left.class.clone()),
        ..shared(right, &columns.right_query, &columns.right_prefix)
    };
    Recipe { left, right, ..Recipe::default() }
}

fn summarise(outcome: &Outcome, review: &Path) {
    messages::line(&format!("{:18} {:>9} {:>9}", "", "left", "right"));
    for (step, [left, right]) in outcome.summary() {
        messages::line(&format!("{step:18} {left:>9} {right:>9}"));
    }
    let (links, doubts) = (outcome.link_count(), outcome.review_count());
    let to_review =
        if doubts > 0 { format!("; {doubts} pair(s) to review in {}", review.display()) } else { String::new() };
    messages::line(&format!("{links} link(s){to_review}"));
}
