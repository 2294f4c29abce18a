//! A file of RDF Patch with one transaction, in which no quad has two rows.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use ehri_kg_io::{AtPath, Error, Result, scratch_file};

use crate::Quad;

const BEGIN: &str = "TX .\n";
const COMMIT: &str = "TC .\n";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Delete,
    Add,
}

impl Operation {
    /// What starts its row.
    fn code(self) -> &'static str {
        match self {
            Self::Delete => "D ",
            Self::Add => "A ",
        }
    }

    /// What SPARQL Update calls it.
    pub fn sparql(self) -> &'static str {
        match self {
            Self::Delete => "DELETE DATA",
            Self::Add => "INSERT DATA",
        }
    }
}

pub struct PatchWriter<'a> {
    out: BufWriter<&'a File>,
    path: &'a Path,
}

impl<'a> PatchWriter<'a> {
    /// `path` is for messages.
    pub fn new(file: &'a File, path: &'a Path) -> Result<Self> {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        out.write_all(BEGIN.as_bytes()).cannot("write", path)?;
        Ok(Self { out, path })
    }

    pub fn write(&mut self, operation: Operation, quad: Quad) -> Result<()> {
        writeln!(self.out, "{}{} .", operation.code(), quad.0).cannot("write", self.path)
    }

    pub fn finish(mut self) -> Result<()> {
        self.out.write_all(COMMIT.as_bytes()).and_then(|()| self.out.flush()).cannot("write", self.path)
    }
}

/// What a [`PatchWriter`] wrote.
pub struct Patch {
    path: PathBuf,
    file: File,
}

impl Patch {
    /// `path` is for messages.
    pub fn new(path: &Path, file: File) -> Self {
        Self { path: path.to_owned(), file }
    }

    /// One in a temporary file, with the rows that `fill` writes.
    pub fn temporary(fill: impl FnOnce(&mut PatchWriter) -> Result<()>) -> Result<Self> {
        let folder = std::env::temp_dir();
        let file = scratch_file(&folder).map_err(Error::failed)?;
        let mut writer = PatchWriter::new(&file, &folder)?;
        fill(&mut writer)?;
        writer.finish()?;
        Ok(Self::new(&folder, file))
    }

    /// Gives the number of rows.
    pub fn for_each(&self, mut take: impl FnMut(Operation, Quad) -> Result<()>) -> Result<u64> {
        (&self.file).rewind().cannot("read", &self.path)?;
        let (mut text, mut line, mut rows) = (BufReader::with_capacity(1 << 16, &self.file), String::new(), 0);
        loop {
            line.clear();
            text.read_line(&mut line).cannot("read", &self.path)?;
            let row = [Operation::Delete, Operation::Add]
                .into_iter()
                .find_map(|operation| Some((operation, line.strip_prefix(operation.code())?.strip_suffix(" .\n")?)));
            match (row, line.as_str()) {
                (Some((operation, quad)), _) => take(operation, Quad(quad)).map(|()| rows += 1)?,
                (_, BEGIN) => {}
                (_, COMMIT) => return Ok(rows),
                _ => {
                    return Err(Error::Failed(format!(
                        "{}:{}: the patch is damaged; `publish --replace` does without it",
                        self.path.display(),
                        rows + 2
                    )));
                }
            }
        }
    }

    /// Copies it, and gives the number of rows.
    pub fn write(&self, out: &mut dyn Write) -> Result<u64> {
        out.write_all(BEGIN.as_bytes())?;
        let rows = self.for_each(|operation, quad| Ok(writeln!(out, "{}{} .", operation.code(), quad.0)?))?;
        out.write_all(COMMIT.as_bytes())?;
        Ok(rows)
    }

    /// Writes it as one request of SPARQL Update, and gives the number of rows.
    pub fn write_sparql(&self, out: &mut dyn Write) -> Result<u64> {
        let rows = self.for_each(|_, quad| match quad.has_blank_node() {
            true => Err(Error::usage("the change has blank nodes, which SPARQL Update cannot name; use -f patch")),
            false => Ok(()),
        })?;
        for (wanted, end) in [(Operation::Delete, "} ;"), (Operation::Add, "}")] {
            writeln!(out, "{} {{", wanted.sparql())?;
            self.for_each(|operation, quad| match quad.terms() {
                _ if operation != wanted => Ok(()),
                [.., ""] => Ok(writeln!(out, "  {} .", quad.0)?),
                [s, p, o, graph] => Ok(writeln!(out, "  GRAPH {graph} {{ {s} {p} {o} }}")?),
            })?;
            writeln!(out, "{end}")?;
        }
        Ok(rows)
    }
}
