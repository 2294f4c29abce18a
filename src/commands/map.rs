//! `ehri-kg map`

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Args;
use ehri_kg_engine::{Mapping, Options};
use ehri_kg_io::{Error, Guard};
use ehri_kg_rdf::Format;
use ehri_kg_sources::Source;

use crate::exports::{self, Form};
use crate::mapping::MappingOptions;
use crate::messages;
use crate::output::{ChosenBy, Content, Output, Sink};

/// ShExML's short options of several letters, each with its long name here.
const SHEXML_FLAGS: [(&str, &str); 7] = [
    ("-id", "--infer-datatypes"),
    ("-nu", "--normalise-iris"),
    ("-pc", "--precompile"),
    ("-sh", "--shacl"),
    ("-shc", "--shacl-closed"),
    ("-sm", "--shape-map"),
    ("-rp", "--rml"),
];
/// The word after one of these is its value, even if it looks like a flag.
const OPTIONS_WITH_TEXT: [&str; 6] = ["-m", "-o", "-u", "-p", "--username", "--password"];

#[derive(Args)]
pub struct Map {
    /// The mapping: a file, a URL, or - for standard input
    #[arg(long, short, value_name = "FILE")]
    mapping: String,
    /// Where to write the graph, compressed if it ends in .gz or .bz2 [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Turtle, N-Triples, N-Quads, TriG, RDF/XML or JSON-LD [default: by the extension of -o, or Turtle]
    #[arg(long, short)]
    format: Option<Format>,
    #[command(flatten)]
    run: MappingOptions,
    /// Write a triple as often as it is made, in constant memory
    #[arg(long)]
    keep_duplicates: bool,
    /// Print the mapping with its imports pasted in, and stop [ShExML: -pc]
    #[arg(long)]
    precompile: bool,
    #[command(flatten)]
    export: ExportSwitches,
    /// ShExML's switches for threads, which are always used here.
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    parallel: Option<String>,
    #[arg(long = "parallelAspects", hide = true)]
    parallel_aspects: Option<String>,
}

#[derive(Args)]
#[group(multiple = false, conflicts_with_all = ["precompile", "source"])]
struct ExportSwitches {
    /// Write SHACL shapes in place of the graph [ShExML: -sh]
    #[arg(long)]
    shacl: bool,
    /// Write closed SHACL shapes in place of the graph [ShExML: -shc]
    #[arg(long, alias = "shaclClosed")]
    shacl_closed: bool,
    /// Write ShEx shapes in place of the graph
    #[arg(long, short)]
    shex: bool,
    /// Write their shape map in place of the graph [ShExML: -sm]
    #[arg(long, alias = "shapeMap")]
    shape_map: bool,
    /// Write the mapping as RML in place of the graph [ShExML: -r, -rp]
    #[arg(long, short, aliases = ["rmlPretty", "rmlPrettified"], conflicts_with_all = ["infer_datatypes", "normalise_iris"])]
    rml: bool,
}

impl ExportSwitches {
    fn form(&self) -> Option<Form> {
        let forms = [
            (self.shacl, Form::Shacl),
            (self.shacl_closed, Form::ClosedShacl),
            (self.shex, Form::Shex),
            (self.shape_map, Form::ShapeMap),
            (self.rml, Form::Rml),
        ];
        forms.into_iter().find_map(|(is_asked, form)| is_asked.then_some(form))
    }
}

/// Gives [`SHEXML_FLAGS`] their long names, because clap would read `-id` as `-i` with the value `d`.
/// `words` starts with the subcommand.
pub fn expand_shexml_flags(words: &mut [OsString]) {
    for at in 1..words.len() {
        let is_value = OPTIONS_WITH_TEXT.iter().any(|option| words[at - 1] == **option);
        if !is_value && let Some((_, long)) = SHEXML_FLAGS.iter().find(|(short, _)| words[at] == **short) {
            words[at] = long.into();
        }
    }
}

pub fn run(arguments: Map) -> Result<(), Error> {
    let output = Output::new(arguments.output.as_deref());
    let mapping = arguments.run.load(&arguments.mapping)?;
    if let Some(form) = arguments.export.form() {
        return exports::from_mapping(form, &mapping, &arguments.mapping, &output);
    }
    let options = Options { keep_duplicates: arguments.keep_duplicates, ..arguments.run.options(&mapping)? };
    let guard = guard(&mapping, &options);
    if arguments.precompile {
        let (role, chosen_by) = ("the precompiled mapping", ChosenBy::Command);
        output.check(&Content { role, format: "ShExML", extensions: &["shexml"], chosen_by }, &guard)?;
        return output.write_bytes(mapping.text().as_bytes());
    }
    let (format, chosen_by) = match arguments.format {
        Some(format) => (format, ChosenBy::FormatOption),
        None => (output.extension().parse().unwrap_or(Format::Turtle), ChosenBy::Command),
    };
    let (name, extensions) = (format.to_string(), format.extensions());
    output.check(&Content { role: "the graph", format: &name, extensions, chosen_by }, &guard)?;
    mapping.check_format(format)?;
    let report = output.write(|sink, folder| {
        // Spill beside the output: that disk has room for a graph, while the temporary folder may be in memory.
        let options = Options { spill_folder: folder.map(Path::to_owned), ..options };
        match sink {
            Sink::File(file) => mapping.write_file(&options, format, file),
            Sink::Stream(stream) => mapping.write(&options, format, stream),
        }
    })?;
    messages::diagnostics(&mapping.explain(&report));
    Ok(())
}

/// A declared source is protected even when `--source` replaces it, since the next run may read it.
fn guard(mapping: &Mapping, options: &Options) -> Guard {
    let mut guard = Guard::default();
    mapping.protect_inputs(&mut guard);
    for (name, source) in &options.sources {
        if let Source::Location(location) = source {
            guard.protect(&format!("the source `{name}`"), location, "");
        }
    }
    guard
}
