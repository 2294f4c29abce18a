//! Reads one document on several threads.
//!
//! Turtle cannot be cut safely without parsing it: a line that ends in a full stop may be inside a string, and a
//! prefix may get a new meaning anywhere. So each piece is parsed on the guess that it starts a statement and that
//! the prefixes are still the same. The pieces are then taken in order, and one whose guess was wrong is parsed again.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::{Arc, Mutex};

use ehri_kg_io::parallel::{self, Flow, Submit};
use ehri_kg_io::{Error, Result, decode, lock};
use oxrdf::Quad;

use crate::format::rdf_extension;
use crate::reader::{RdfReader, ReadError, cannot_read};
use crate::{Format, Prefix};

/// Small enough to stay in the processor's cache, with the batch that is made of it.
pub const PIECE_BYTES: usize = 1 << 18;
/// The first piece usually declares the prefixes, which the others wait for. So it is short.
const FIRST_PIECE_BYTES: usize = 1 << 14;
/// The size of a batch in a format that is not cut into pieces.
const BATCH_QUADS: usize = 1 << 14;

/// Gathers some of a document's quads, on the thread that parses them.
pub trait QuadBatch: Default + Send {
    /// A batch for the quads of this much text.
    fn for_text(_bytes: usize) -> Self {
        Self::default()
    }

    /// The reader adds the document's name to an error.
    fn add(&mut self, quad: Quad) -> Result<()>;
}

/// A document, as [`RdfReader::new`] takes it.
pub struct Document<'a, R> {
    pub name: &'a str,
    pub base_iri: &'a str,
    pub text: R,
}

/// Gives `take` the quads in batches, in the document's order, and returns the prefixes. Errors name the document.
pub fn read_in_parallel<B: QuadBatch>(
    document: Document<impl Read>,
    threads: usize,
    take: &mut (dyn FnMut(B) -> Result<()> + Send),
) -> Result<Vec<Prefix>> {
    let Document { name, base_iri, mut text } = document;
    let parser = Parser { name, base_iri, format: Format::of_file(name).unwrap_or(Format::Turtle) };
    // The other formats can hold the whole graph in one statement.
    let is_cut = matches!(parser.format, Format::Turtle | Format::NTriples | Format::NQuads);
    if is_cut && rdf_extension(name).as_deref() != Some("n3") {
        parser.read_pieces(&mut text, threads, [FIRST_PIECE_BYTES, PIECE_BYTES], take)
    } else {
        parser.read_whole(&mut text, take)
    }
}

struct Parser<'a> {
    name: &'a str,
    base_iri: &'a str,
    format: Format,
}

/// The base and the prefixes that are in force between two statements.
#[derive(Default, PartialEq)]
struct Context {
    /// In Turtle, on one line.
    directives: String,
    prefixes: Vec<Prefix>,
}

enum Outcome<B> {
    Whole(B, Arc<Context>),
    /// The text ends inside a statement.
    Unfinished(Error),
    Wrong(Error),
}

struct Piece<B> {
    text: Vec<u8>,
    guessed: Arc<Context>,
    outcome: Outcome<B>,
}

impl Parser<'_> {
    fn read_whole<B: QuadBatch>(
        &self,
        text: &mut dyn Read,
        take: &mut dyn FnMut(B) -> Result<()>,
    ) -> Result<Vec<Prefix>> {
        let mut reader = self.reader(text)?;
        let (mut batch, mut number, mut first_prefixes) = (B::default(), 0, Vec::new());
        while let Some(quad) = reader.next() {
            self.add(quad, &mut batch)?;
            number += 1;
            if number == 1 {
                first_prefixes = reader.prefixes();
            } else if number % BATCH_QUADS == 0 {
                take(std::mem::take(&mut batch))?;
            }
        }
        // Those of RDF/XML and JSON-LD end with the element or the object that declares them.
        take(batch).map(|()| Some(reader.prefixes()).filter(|last| !last.is_empty()).unwrap_or(first_prefixes))
    }

    /// `sizes` are those of the first piece and of the others.
    fn read_pieces<B: QuadBatch>(
        &self,
        text: &mut dyn Read,
        threads: usize,
        sizes: [usize; 2],
        take: &mut (dyn FnMut(B) -> Result<()> + Send),
    ) -> Result<Vec<Prefix>> {
        let context = Mutex::new(Arc::new(Context::default()));
        let mut joiner = Joiner { parser: self, context: &context, lines: 0, unfinished: Vec::new(), tried: 0, take };
        parallel::run(
            threads,
            |submit| self.cut(text, sizes, submit),
            || {
                |_, text: Vec<u8>, give: &mut Submit<Piece<B>, Error>| {
                    let guessed = Arc::clone(&lock(&context));
                    give(Piece { outcome: self.parse(&text, &guessed, 0), guessed, text })
                }
            },
            Ok,
            |piece| joiner.join(piece),
        )?;
        joiner.finish()?;
        Ok(lock(&context).prefixes.clone())
    }

    /// Cuts after lines that end in a full stop.
    fn cut(
        &self,
        text: &mut dyn Read,
        [mut size, later_size]: [usize; 2],
        submit: &mut Submit<Vec<u8>, Error>,
    ) -> Flow<Error> {
        let mut text = BufReader::new(decode(text, None));
        let unreadable = |error: io::Error| self.unreadable(error);
        loop {
            let mut piece = Vec::with_capacity(size + size / 16);
            if text.by_ref().take(size as u64).read_to_end(&mut piece).map_err(unreadable)? == 0 {
                return Ok(());
            }
            while text.read_until(b'\n', &mut piece).map_err(unreadable)? > 0 && !piece.trim_ascii_end().ends_with(b".")
            {
            }
            submit(piece)?;
            size = later_size;
        }
    }

    /// Parses `text` as if it came after `lines` lines that set up `context`.
    fn parse<B: QuadBatch>(&self, text: &[u8], context: &Context, lines: u64) -> Outcome<B> {
        let (has_ended, mut batch) = (Cell::new(false), B::for_text(text.len()));
        let before = context.directives.as_bytes().chain(io::repeat(b'\n').take(lines));
        let mut text = before.chain(text).chain(End(&has_ended));
        let after = self.reader(&mut text).and_then(|mut reader| {
            reader.try_for_each(|quad| self.add(quad, &mut batch))?;
            let directives = if self.format == Format::Turtle { reader.directives() } else { String::new() };
            Ok(Context { directives, prefixes: reader.prefixes() })
        });
        match after {
            Ok(after) => Outcome::Whole(batch, Arc::new(after)),
            // The parser asks for more text only when it has used up what it has. An error before that does not
            // depend on what follows.
            Err(error) if has_ended.get() => Outcome::Unfinished(error),
            Err(error) => Outcome::Wrong(error),
        }
    }

    fn reader<'t>(&self, text: &'t mut dyn Read) -> Result<RdfReader<'t>> {
        RdfReader::new(self.name, Some(self.base_iri), text).map_err(|error| cannot_read(self.name, error))
    }

    fn add(&self, quad: Result<Quad, ReadError>, batch: &mut impl QuadBatch) -> Result<()> {
        batch.add(quad.map_err(|error| self.unreadable(error))?).map_err(|cause| cannot_read(self.name, cause))
    }

    fn unreadable(&self, cause: impl std::fmt::Display) -> Error {
        cannot_read(&format!("{} as {}", self.name, self.format), cause)
    }
}

/// Notes that a reader has come to its end.
struct End<'a>(&'a Cell<bool>);

impl Read for End<'_> {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.set(true);
        Ok(0)
    }
}

/// Takes the pieces in order, and so knows whether each guess was right.
struct Joiner<'a, B> {
    parser: &'a Parser<'a>,
    /// That after the last statement that was taken.
    context: &'a Mutex<Arc<Context>>,
    /// How many lines were taken.
    lines: u64,
    /// The text after those lines, if it ends inside a statement.
    unfinished: Vec<u8>,
    /// How long that text was when it was last parsed.
    tried: usize,
    take: &'a mut (dyn FnMut(B) -> Result<()> + Send),
}

impl<B: QuadBatch> Joiner<'_, B> {
    fn join(&mut self, Piece { text, guessed, outcome }: Piece<B>) -> Result<()> {
        let context = Arc::clone(&lock(self.context));
        if self.unfinished.is_empty() {
            let outcome = if guessed == context { outcome } else { self.parser.parse(&text, &context, 0) };
            return self.settle(text, outcome);
        }
        self.unfinished.extend_from_slice(&text);
        // Waiting until the text has doubled keeps the work linear, however long the statement is.
        if self.unfinished.len() < 2 * self.tried {
            return Ok(());
        }
        let text = std::mem::take(&mut self.unfinished);
        let outcome = self.parser.parse(&text, &context, 0);
        self.settle(text, outcome)
    }

    fn settle(&mut self, text: Vec<u8>, outcome: Outcome<B>) -> Result<()> {
        match outcome {
            Outcome::Whole(batch, after) => {
                self.lines += memchr::memchr_iter(b'\n', &text).count() as u64;
                *lock(self.context) = after;
                (self.take)(batch)
            }
            Outcome::Unfinished(_) => {
                (self.tried, self.unfinished) = (text.len(), text);
                Ok(())
            }
            // This gives the error again, now with the document's line number.
            Outcome::Wrong(_) => self.parse_as_last(text),
        }
    }

    fn parse_as_last(&mut self, text: Vec<u8>) -> Result<()> {
        let context = Arc::clone(&lock(self.context));
        match self.parser.parse(&text, &context, self.lines) {
            Outcome::Unfinished(error) | Outcome::Wrong(error) => Err(error),
            whole => self.settle(text, whole),
        }
    }

    fn finish(mut self) -> Result<()> {
        let text = std::mem::take(&mut self.unfinished);
        self.parse_as_last(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl QuadBatch for Vec<String> {
        fn add(&mut self, quad: Quad) -> Result<()> {
            self.push(quad.to_string());
            Ok(())
        }
    }

    fn appending_to(all: &mut Vec<String>) -> impl FnMut(Vec<String>) -> Result<()> + Send {
        |batch| {
            all.extend(batch);
            Ok(())
        }
    }

    /// Each has a line that ends in a full stop and may not end a statement, or changes what later ones mean.
    const STATEMENTS: [&str; 10] = [
        ":a :p :b .\n",
        ":a :p <rel> ;\r\n :q 1.5 .  \r\n",
        "@prefix : <urn:other:> .\n",
        "PREFIX : <http://example.org/>\n",
        "@base <deeper/> .\n",
        ":a :p '''one.\n:x :y :z .\n:x :y :w .\n''' .\n",
        ":a :p :b ; # a remark.\n :q :c .\n",
        ":a :p :dot\\.\n, _:x .\n",
        "@prefix é: <urn:accent:> .\né:a :p 'é' .\n",
        "# only a remark.\n",
    ];

    #[test]
    fn pieces_give_the_quads_and_the_error_of_the_whole() {
        let mut random = fastrand::Rng::with_seed(1);
        let parser = Parser { name: "a.ttl", base_iri: "http://example.org/", format: Format::Turtle };
        let mut failures = 0;
        for _ in 0..300 {
            let mut statements: Vec<_> = (0..30).map(|_| STATEMENTS[random.usize(..STATEMENTS.len())]).collect();
            if random.u8(..3) == 0 {
                statements.insert(
                    random.usize(..=30),
                    [":a :p .\n", ":a :p '''open .\n", "no:a :p 1 .\n"][random.usize(..3)],
                );
            }
            let text = format!("@prefix : <urn:first:> .\n{}", statements.concat());
            let (mut whole, mut cut) = (Vec::new(), Vec::new());
            let expected = parser.read_whole(&mut text.as_bytes(), &mut appending_to(&mut whole));
            let sizes = [random.usize(1..90), random.usize(1..90)];
            let found = parser.read_pieces(&mut text.as_bytes(), 3, sizes, &mut appending_to(&mut cut));
            match (found, expected) {
                (Ok(found), Ok(expected)) => assert_eq!((found, cut), (expected, whole), "{text}"),
                (found, expected) => {
                    assert_eq!(found.unwrap_err().to_string(), expected.unwrap_err().to_string(), "{text}");
                    failures += 1;
                }
            }
        }
        assert!((50..150).contains(&failures), "{failures}");
    }
}
