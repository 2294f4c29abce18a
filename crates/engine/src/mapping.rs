//! A compiled mapping, and the ways to run it.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use ehri_kg_io::{Diagnostic, File, Files, Guard, LocalFiles, MappingError, Place, RunError, Severity, lock, suggest};
use ehri_kg_json::Outline;
use ehri_kg_plan::Plan;
use ehri_kg_rdf::{Format, Output, Prefix, Quads};
use ehri_kg_shexml::Compilation;

use crate::options::Options;
use crate::program::{Program, compile_readers};
use crate::provenance::{Inquiry, Provenance, Question};
use crate::report::Report;

/// A mapping with every name resolved. Compile it once and run it any number of times, from any thread.
pub struct Mapping {
    program: Program,
    text: String,
    warnings: Vec<Diagnostic>,
    /// The address of the mapping's own file, and then those of its imports, queries and functions.
    addresses: Vec<String>,
}

/// Notes the address of each file that is read.
struct Recorded<'a> {
    files: &'a mut dyn Files,
    addresses: Vec<String>,
}

impl Files for Recorded<'_> {
    fn read(&mut self, target: &str, named_in: &str) -> Result<File, String> {
        self.files.read(target, named_in).inspect(|file| self.addresses.push(file.address().to_owned()))
    }
}

impl Mapping {
    /// Reads the mapping at a path or URL, or from standard input for `-`.
    pub fn load(location: &str) -> Result<Self, MappingError> {
        Self::load_from(location, &mut LocalFiles::default())
    }

    /// Like [`Self::load`], with every file read through `files`.
    pub fn load_from(location: &str, files: &mut dyn Files) -> Result<Self, MappingError> {
        let mut files = Recorded { files, addresses: Vec::new() };
        let mapping = Self::compile(files.read(location, "").map_err(MappingError::plain)?, &mut files)?;
        Ok(Self { addresses: files.addresses, ..mapping })
    }

    /// Compiles a mapping from its text. Relative paths in it start in the working directory.
    pub fn parse(text: &str) -> Result<Self, MappingError> {
        // The text is in no file, so its own address is empty.
        let mut files = Recorded { files: &mut LocalFiles::default(), addresses: vec![String::new()] };
        let mapping = Self::compile(File::named("mapping", text), &mut files)?;
        Ok(Self { addresses: files.addresses, ..mapping })
    }

    /// Makes a plan ready to run, whatever it was compiled from. `text` is the mapping that it stands for.
    pub fn from_plan(plan: Plan, text: String) -> Result<Self, MappingError> {
        Self::prepare(Compilation { plan, text, diagnostics: Vec::new() })
    }

    fn compile(main: File, files: &mut dyn Files) -> Result<Self, MappingError> {
        if main.content.trim().is_empty() {
            return Err(MappingError::plain(format!("the mapping {} is empty", main.name)));
        }
        Self::prepare(ehri_kg_shexml::compile(main, files))
    }

    fn prepare(Compilation { plan, text, mut diagnostics }: Compilation) -> Result<Self, MappingError> {
        // Also in a plan that has errors, so that one run names them all.
        let readers = compile_readers(&plan, &mut diagnostics);
        diagnostics.sort_by_key(|found| found.place.as_ref().map(|place| (place.file.name.clone(), place.range.start)));
        if diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
            return Err(MappingError(diagnostics));
        }
        Ok(Self { program: Program::new(plan, readers, &text), text, warnings: diagnostics, addresses: Vec::new() })
    }

    /// What the mapping reads and writes.
    pub fn plan(&self) -> &Plan {
        &self.program.plan
    }

    /// What is suspect in the mapping itself.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// What was suspect in a run, such as a field that matched nothing.
    pub fn explain(&self, report: &Report) -> Vec<Diagnostic> {
        report.warnings(self.plan())
    }

    /// The mapping with its imports pasted in.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The prefixes that Turtle output declares.
    pub fn prefixes(&self) -> &[Prefix] {
        &self.plan().prefixes
    }

    /// The names of the sources, in the order of their declaration.
    pub fn sources(&self) -> impl Iterator<Item = &str> {
        self.plan().sources.iter().map(|source| source.name.as_str())
    }

    /// The local files that a source stands for now. `None` if it is something else, or missing.
    pub fn files_of(&self, source: &str) -> Option<Vec<PathBuf>> {
        self.plan().sources.iter().find(|known| known.name == source)?.local_files()
    }

    /// Tells `guard` of the mapping's own files, and of those of its sources.
    pub fn protect_inputs(&self, guard: &mut Guard) {
        for (at, address) in self.addresses.iter().enumerate() {
            guard.protect(if at == 0 { "the mapping" } else { "an import, query or function file" }, address, "");
        }
        for source in &self.plan().sources {
            guard.protect(&format!("the source `{}`", source.name), &source.location, &source.declared_in);
        }
    }

    /// Tells `outline` which of its parts the mapping reads, when it describes the JSON of `source`.
    pub fn trace_json(&self, source: &str, outline: &mut impl Outline) {
        self.trace_json_paths(source, outline, |_, _| {});
    }

    /// Like [`Self::trace_json`]. Before each path, `begin` is told its place, or `None` if it may rightly find nothing.
    pub fn trace_json_paths<O: Outline>(&self, source: &str, outline: &mut O, begin: fn(&mut O, Option<&Place>)) {
        crate::trace::Trace { plan: self.plan(), outline, begin }.source(source);
    }

    /// Runs the mapping only to learn where some of its triples come from.
    pub fn provenance(&self, options: &Options, question: &Question) -> Result<Provenance, RunError> {
        // One thread meets the origins in the order of the records.
        let options = Options { threads: NonZeroUsize::MIN, keep_duplicates: true, ..options.clone() };
        let inquiry = Inquiry { question, answer: Default::default() };
        let mut nowhere = ehri_kg_rdf::to_stream(std::io::sink(), Format::TriG, &[])?;
        self.run_with(&options, Some(&inquiry), &mut *nowhere)?;
        Ok(std::mem::take(&mut lock(&inquiry.answer)))
    }

    /// Gives each quad of the graph to `take`, once and in a fixed order.
    pub fn for_each_quad(
        &self,
        options: &Options,
        take: impl FnMut(oxrdf::QuadRef) + Send,
    ) -> Result<Report, RunError> {
        self.run(options, &mut Quads(take))
    }

    pub fn write(&self, options: &Options, format: Format, stream: impl Write + Send) -> Result<Report, RunError> {
        self.check_format(format)?;
        self.run(options, &mut *ehri_kg_rdf::to_stream(stream, format, self.prefixes())?)
    }

    /// Like [`Self::write`], and quicker past [`Options::memory`]. `file` must be empty, and open to read and write.
    pub fn write_file(&self, options: &Options, format: Format, file: &mut std::fs::File) -> Result<Report, RunError> {
        self.check_format(format)?;
        self.run(options, &mut *ehri_kg_rdf::to_file(file, format, self.prefixes())?)
    }

    /// Runs into any [`Output`]. See [`Self::check_format`].
    pub fn run(&self, options: &Options, output: &mut dyn Output) -> Result<Report, RunError> {
        self.run_with(options, None, output)
    }

    fn run_with(
        &self,
        options: &Options,
        inquiry: Option<&Inquiry>,
        output: &mut dyn Output,
    ) -> Result<Report, RunError> {
        if let Some((name, _)) = options.sources.iter().find(|(name, _)| self.sources().all(|known| known != *name)) {
            return Err(MappingError::plain(format!(
                "the mapping has no SOURCE `{name}`{}",
                suggest(name, self.sources())
            ))
            .into());
        }
        crate::run::run(&self.program, options, inquiry, output)
    }

    /// Refuses a format that would lose the mapping's named graphs.
    pub fn check_format(&self, format: Format) -> Result<(), MappingError> {
        let first_graph = self.plan().rules.iter().find_map(|rule| rule.graph.as_ref());
        let Some(graph) = first_graph.filter(|_| !format.holds_named_graphs()) else {
            return Ok(());
        };
        let message = format!("{format} cannot hold a named graph; choose TriG, N-Quads or JSON-LD");
        Err(MappingError(vec![Diagnostic::new(Severity::Error, message, Some(graph.place.clone()))]))
    }
}
