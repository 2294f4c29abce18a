//! An RDF file that can be read again and again, as quads in the same order.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::ops::Range;
use std::path::{Path, PathBuf};

use ehri_kg_io::parallel::{self, Flow, Submit};
use ehri_kg_io::stream::Bytes;
use ehri_kg_io::{AtPath, Error, Location, Result, scratch_file};
use ehri_kg_rdf::{Document, Format, Prefix, QuadBatch, base_iri, read_in_parallel};

use crate::plain::{Namespaces, declare, spell_out};
use crate::quad::{quads, write_quad};

/// Small enough to stay in the processor's cache, with the quads that are made of it.
const PIECE_BYTES: usize = 1 << 17;

pub struct Input {
    path: PathBuf,
    file: File,
    threads: usize,
    /// What relative IRIs are resolved against.
    pub(crate) base_iri: String,
    /// The positions of the quads of each piece that is known to be in plain syntax.
    pieces: Vec<Range<u64>>,
    /// Known once the file has been read.
    pub prefixes: Vec<Prefix>,
    /// Known once the file has been compared.
    pub is_empty: bool,
}

/// Why reading the plain syntax has ended early.
enum Halt {
    NotPlain,
    Failed(Error),
}

#[derive(Default)]
struct Parsed(Vec<u8>);

impl QuadBatch for Parsed {
    fn add(&mut self, quad: oxrdf::Quad) -> Result<()> {
        write_quad(quad.as_ref(), &mut self.0)
    }
}

impl Input {
    /// A pipe is first copied to a temporary file.
    pub fn open(path: &Path, threads: usize) -> Result<Self> {
        let mut file = File::open(path).cannot("read", path)?;
        if !file.metadata().cannot("read", path)?.is_file() {
            let mut copy = scratch_file(&std::env::temp_dir()).map_err(Error::failed)?;
            io::copy(&mut file, &mut copy).cannot("read", path)?;
            file = copy;
        }
        Ok(Self::new(path, file, threads))
    }

    /// For a regular file that is open already.
    pub fn new(path: &Path, file: File, threads: usize) -> Self {
        let base_iri = base_iri(&Location::Path(path.to_owned()));
        Self {
            path: path.to_owned(),
            file,
            threads,
            base_iri,
            pieces: Vec::new(),
            prefixes: Vec::new(),
            is_empty: false,
        }
    }

    /// Gives `take` each quad and its position, in order. Quads whose positions are not `wanted` may be left out.
    pub fn for_each(
        &mut self,
        wanted: impl Fn(Range<u64>) -> bool + Sync,
        mut take: impl FnMut(u64, crate::Quad) -> Result<()> + Send,
    ) -> Result<()> {
        let take = |first, text: String| (first..).zip(quads(&text)).try_for_each(|(at, quad)| take(at, quad));
        self.read(wanted, |text| text, take).map(drop)
    }

    /// Calls `map` on all threads with the text of some [`quads`], and then `take`, in order, with the position of
    /// the first of them and the result. Gives the number of quads.
    pub(crate) fn read<T: Send>(
        &mut self,
        wanted: impl Fn(Range<u64>) -> bool + Sync,
        map: impl Fn(String) -> T + Sync,
        mut take: impl FnMut(u64, T) -> Result<()> + Send,
    ) -> Result<u64> {
        let name = self.path.display().to_string();
        let format = Format::of_file(&name).unwrap_or(Format::Turtle);
        let (mut pieces, mut namespaces) = (Vec::<Range<u64>>::new(), Namespaces::default());
        let end = |pieces: &[Range<u64>]| pieces.last().map_or(0, |piece| piece.end);
        let outcome = parallel::run(
            self.threads,
            |submit| self.cut(format, &mut namespaces, submit),
            || {
                |number, (piece, namespaces): (Vec<u8>, Namespaces), give: &mut Submit<_, Halt>| {
                    if let Some(known) = self.pieces.get(number).filter(|&known| !wanted(Range::clone(known))) {
                        return give((known.end - known.start, None));
                    }
                    let piece = simdutf8::basic::from_utf8(&piece).ok();
                    let text = piece.and_then(|piece| spell_out(piece, format, namespaces)).ok_or(Halt::NotPlain)?;
                    give((count_lines(&text), Some(map(text))))
                }
            },
            Ok,
            |(count, mapped): (u64, Option<T>)| {
                let first = end(&pieces);
                pieces.push(first..first + count);
                mapped.map_or(Ok(()), |mapped| take(first, mapped)).map_err(Halt::Failed)
            },
        );
        let taken = end(&pieces);
        self.pieces = pieces;
        match outcome {
            Ok(()) => {
                self.prefixes = namespaces.iter().filter_map(|(name, iri)| Prefix::new(name, iri)).collect();
                self.prefixes.sort_by(|one, other| one.name().cmp(other.name()));
                Ok(taken)
            }
            Err(Halt::NotPlain) => self.parse(&name, taken, |first, text| take(first, map(text))),
            Err(Halt::Failed(error)) => Err(error),
        }
    }

    fn bytes(&self) -> Result<Bytes<'_>> {
        (&self.file).rewind().and_then(|()| Bytes::unpack(Box::new(&self.file))).cannot("read", &self.path)
    }

    /// Cuts after lines that end in a full stop. Each piece comes with the prefixes that were declared before it.
    fn cut(
        &self,
        format: Format,
        namespaces: &mut Namespaces,
        submit: &mut Submit<(Vec<u8>, Namespaces), Halt>,
    ) -> Flow<Halt> {
        if !matches!(format, Format::Turtle | Format::NTriples | Format::NQuads) {
            return Err(Halt::NotPlain.into());
        }
        let mut text = BufReader::new(self.bytes().map_err(Halt::Failed)?);
        while let Some(piece) = next_piece(&mut text).cannot("read", &self.path).map_err(Halt::Failed)? {
            let before = namespaces.clone();
            declare(namespaces, &piece);
            submit((piece, before))?;
        }
        Ok(())
    }

    /// Parses the whole file, and passes on all but the `taken` first quads.
    fn parse(&mut self, name: &str, taken: u64, mut take: impl FnMut(u64, String) -> Result<()> + Send) -> Result<u64> {
        let mut count = 0;
        let document = Document { name, base_iri: &self.base_iri, text: self.bytes()? };
        self.prefixes = read_in_parallel(document, self.threads, &mut |Parsed(text)| {
            let (first, mut text) = (count, String::from_utf8(text).map_err(Error::failed)?);
            count += count_lines(&text);
            let known = quads(&text).take(taken.saturating_sub(first) as usize).map(|quad| quad.0.len() + 1);
            text.drain(..known.sum::<usize>());
            take(first.max(taken), text)
        })?;
        Ok(count)
    }
}

/// A line feed, so that every line has one before it, then whole lines, and another in case the last has none.
fn next_piece(text: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut piece = Vec::with_capacity(PIECE_BYTES + PIECE_BYTES / 16);
    piece.push(b'\n');
    if text.take(PIECE_BYTES as u64).read_to_end(&mut piece)? == 0 {
        return Ok(None);
    }
    while text.read_until(b'\n', &mut piece)? > 0 && !piece.trim_ascii_end().ends_with(b".") {}
    piece.push(b'\n');
    Ok(Some(piece))
}

fn count_lines(text: &str) -> u64 {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64
}
