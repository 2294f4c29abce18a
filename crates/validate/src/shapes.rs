//! One interface to the validators of both languages.

use std::collections::BTreeSet;
use std::convert::identity;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ehri_kg_graph::{Builder, Graph, Part};
use ehri_kg_io::{Error, File, Files, LocalFiles, Location, Result};
use ehri_kg_rdf::Prefix;

use crate::imports::Prepare;
use crate::shacl::Shacl;
use crate::shex::Shex;
use crate::terms::Terms;
use crate::verdict::{Language, Verdict};

/// A SHACL shapes graph, or a ShEx schema with its shape map, that is known to be well-formed.
pub struct Shapes {
    pub(crate) engine: Box<dyn Engine>,
    /// The IRIs that their targets and constraints use.
    pub(crate) mentioned: BTreeSet<String>,
}

pub(crate) trait Engine: Sync {
    fn language(&self) -> Language;

    /// All that were read, with the main one first.
    fn files(&self) -> &[File];

    fn prefixes(&self) -> &[Prefix];

    /// The targets in SHACL, or the node selectors in ShEx, as that language writes them.
    fn targets(&self) -> BTreeSet<String>;

    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether the same data always gets the same verdict.
    fn is_repeatable(&self) -> bool {
        true
    }

    /// Compiles the shapes, only to find their faults and the terms that they name.
    fn name_terms(&self, terms: &mut Terms) -> Result<()>;

    fn validate<'g>(&self, terms: Terms<'g>, part: Option<Part<'g>>) -> Result<Verdict>;
}

impl Shapes {
    /// Reads the shapes at a path or URL, which are ShEx if they come with a shape map, and otherwise SHACL.
    pub fn load(shapes: &str, shape_map: Option<&str>) -> Result<Self> {
        let read = |location: &str| LocalFiles::default().read(location, "").map_err(Error::usage);
        let name = Location::Path(shapes.into()).plain_name();
        match shape_map {
            Some(shape_map) => Self::shex(&read(shapes)?, &read(shape_map)?, &identity),
            None if [".shex", ".shexc", ".shexj"].iter().any(|extension| name.ends_with(extension)) => {
                Err(Error::usage("ShEx needs --shape-map, to say which nodes must have which shape"))
            }
            None => Self::shacl(&read(shapes)?, &identity),
        }
    }

    pub fn shacl(shapes: &File, prepare: Prepare) -> Result<Self> {
        Self::new(Box::new(Shacl::new(shapes, prepare)?))
    }

    pub fn shex(schema: &File, shape_map: &File, prepare: Prepare) -> Result<Self> {
        // rudof panics on some things that it has not implemented.
        let parsed = catch_unwind(AssertUnwindSafe(|| Shex::new(schema, shape_map, prepare)));
        let unsupported = |_| Error::Usage(format!("{}: the parser does not support these shapes", schema.name));
        Self::new(Box::new(parsed.map_err(unsupported)??))
    }

    fn new(engine: Box<dyn Engine>) -> Result<Self> {
        let empty = Builder::in_memory().finish();
        let mut terms = Terms::new(&empty);
        engine.name_terms(&mut terms).map_err(|cause| Error::Usage(format!("{}: {cause}", engine.files()[0].name)))?;
        Ok(Self { mentioned: terms.absent_iris().map(str::to_owned).collect(), engine })
    }

    /// The files that they were read from, with those that these import.
    pub fn files(&self) -> &[File] {
        self.engine.files()
    }

    pub(crate) fn name(&self) -> &str {
        &self.files()[0].name
    }

    /// `name` is that of the data.
    pub(crate) fn validate(&self, graph: &Graph, part: Option<Part>, name: &str) -> Result<Verdict> {
        let failed = |cause| Error::Usage(format!("cannot check {name} against {}: {cause}", self.name()));
        let mut verdict = self.engine.validate(Terms::new(graph), part).map_err(failed)?;
        verdict.violations.sort_unstable();
        Ok(verdict)
    }
}
