//! Writes the index.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use ehri_kg_graph::{Builder, Document};
use ehri_kg_io::{AtPath, AtomicFile, Checksum, Error, Location, Result};

use super::sources::{Role, Source};
use super::{INDEX_FILE, MARKER_FILE, Marker, write_marker};
use crate::folder::fingerprint::Fingerprint;
use crate::folder::part::VERSION;
use crate::publish::merge::EXTRAS_HEADING;

/// The part of the graph that is of no entity.
const NO_ENTITY: &str = "";
pub struct Indexer<'a> {
    pub sources: &'a [Source],
    /// The fingerprint of each source that is as `convert` wrote it, and so needs no general parser.
    pub known: Vec<Option<Fingerprint>>,
    pub threads: usize,
}

impl Indexer<'_> {
    pub fn write_in(&self, home: &Path) -> Result<(File, Marker)> {
        let path = home.join(INDEX_FILE);
        let mut unfinished = AtomicFile::create(&path).cannot("write", &path)?;
        let mut marker = self.write(unfinished.file())?;
        let file = unfinished.commit_synced().cannot("write", &path)?;
        // Renaming a file changes its stamp.
        marker.index = Fingerprint::new(marker.index.digest, &file).cannot("read", &path)?;
        write_marker(&home.join(MARKER_FILE), &marker)?;
        Ok((file, marker))
    }

    pub fn write(&self, file: &File) -> Result<Marker> {
        let out = BufWriter::with_capacity(1 << 18, Summed { file, checksum: Checksum::default() });
        let mut builder = Builder::new(out).with_threads(self.threads);
        let mut sources = Vec::new();
        for (source, known) in self.sources.iter().zip(&self.known) {
            builder.start_part(if source.role == Role::Entity { &source.name } else { NO_ENTITY });
            let fingerprint = known.clone().map_or_else(|| Fingerprint::of_open(&source.file), Ok);
            sources.push((source.name.clone(), fingerprint.cannot("read", &source.path)?));
            let (path, text) = (&source.path, &source.file);
            if known.is_some() {
                builder.read_written(path, text, (source.role == Role::Extras).then_some(EXTRAS_HEADING))?;
            } else {
                let (name, base_iri) =
                    (&path.display().to_string(), &ehri_kg_rdf::base_iri(&Location::Path(path.clone())));
                builder.read_with_shared_labels(Document { name, base_iri, text })?;
            }
        }
        let digest = builder.save()?.get_ref().checksum.finish();
        let index = Fingerprint::new(digest, file).map_err(Error::failed)?;
        Ok(Marker { version: VERSION.into(), sources, index })
    }
}

/// Takes the checksum of what is written to a file.
struct Summed<'a> {
    file: &'a File,
    checksum: Checksum,
}

impl Write for Summed<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.file.write(bytes)?;
        self.checksum.add(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
