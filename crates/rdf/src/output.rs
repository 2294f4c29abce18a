//! Where finished blocks go.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use oxrdf::{QuadRef, TermRef};
use oxrdfio::{JsonLdProfileSet, RdfFormat, RdfSerializer, WriterQuadSerializer};

use crate::{Block, Format, Prefix, Syntax};

pub trait Output: Send {
    /// The syntax that blocks must be in.
    fn syntax(&self) -> Syntax;

    fn write(&mut self, block: &Block) -> io::Result<()>;

    fn finish(&mut self) -> io::Result<()> {
        Ok(())
    }

    /// The file that blocks are appended to as they are, if what was written can be read and rewritten.
    fn file(&mut self) -> Option<&mut File> {
        None
    }
}

/// Writes `format` to any stream.
pub fn to_stream<'a>(
    stream: impl Write + Send + 'a,
    format: Format,
    prefixes: &[Prefix],
) -> io::Result<Box<dyn Output + 'a>> {
    open(stream, format, prefixes, |_| None)
}

/// Like [`to_stream`], for a regular file open to read and write. A graph too large for memory is then written only once.
pub fn to_file<'a>(file: &'a mut File, format: Format, prefixes: &[Prefix]) -> io::Result<Box<dyn Output + 'a>> {
    open(file, format, prefixes, |file| Some(file))
}

pub fn declare_prefix(prefix: &Prefix, out: &mut Vec<u8>) {
    out.extend_from_slice(format!("@prefix {} <{}> .\n", prefix.name(), prefix.namespace()).as_bytes());
}

fn open<'a, W: Write + Send + 'a>(
    stream: W,
    format: Format,
    prefixes: &[Prefix],
    as_file: fn(&mut W) -> Option<&mut File>,
) -> io::Result<Box<dyn Output + 'a>> {
    let mut header = Vec::new();
    let syntax = match format {
        Format::NTriples | Format::NQuads => Syntax::Lines,
        Format::Turtle | Format::TriG => {
            prefixes.iter().for_each(|prefix| declare_prefix(prefix, &mut header));
            Syntax::Turtle
        }
        Format::RdfXml | Format::JsonLd => return Ok(Box::new(Serialized::new(stream, format, prefixes)?)),
    };
    Ok(Box::new(Text { stream, syntax, header, as_file }))
}

struct Text<W> {
    stream: W,
    syntax: Syntax,
    /// Held back until there is something to write, so that a run that fails at once prints nothing.
    header: Vec<u8>,
    as_file: fn(&mut W) -> Option<&mut File>,
}

impl<W: Write + Send> Output for Text<W> {
    fn syntax(&self) -> Syntax {
        self.syntax
    }

    fn write(&mut self, block: &Block) -> io::Result<()> {
        self.stream.write_all(&std::mem::take(&mut self.header))?;
        self.stream.write_all(block.bytes())
    }

    fn finish(&mut self) -> io::Result<()> {
        self.stream.write_all(&self.header)?;
        self.stream.flush()
    }

    fn file(&mut self) -> Option<&mut File> {
        (self.as_file)(&mut self.stream).filter(|_| self.header.is_empty())
    }
}

struct Serialized<W: Write> {
    serializer: Option<WriterQuadSerializer<BufWriter<W>>>,
    format: Format,
}

impl<W: Write> Serialized<W> {
    fn new(stream: W, format: Format, prefixes: &[Prefix]) -> io::Result<Self> {
        let (library_format, prefixes) = match format {
            Format::RdfXml => (RdfFormat::RdfXml, prefixes),
            // A term in a JSON-LD context would change the meaning of IRIs whose scheme it spells.
            _ => (RdfFormat::JsonLd { profile: JsonLdProfileSet::empty() }, &[][..]),
        };
        let mut serializer = RdfSerializer::from_format(library_format);
        for prefix in prefixes {
            let name = prefix.name().trim_end_matches(':');
            if !name.is_empty() && !name.to_ascii_lowercase().starts_with("xml") && !["rdf", "its"].contains(&name) {
                serializer = serializer.with_prefix(name, prefix.namespace()).map_err(io::Error::other)?;
            }
        }
        Ok(Self { serializer: Some(serializer.for_writer(BufWriter::with_capacity(1 << 16, stream))), format })
    }
}

impl<W: Write + Send> Output for Serialized<W> {
    fn syntax(&self) -> Syntax {
        Syntax::Packed
    }

    fn write(&mut self, block: &Block) -> io::Result<()> {
        let serializer = self.serializer.as_mut().ok_or(io::ErrorKind::NotConnected)?;
        block.for_each_quad(|quad| {
            if self.format == Format::RdfXml {
                check_fits_xml(quad)?;
            }
            serializer.serialize_quad(quad)
        })
    }

    fn finish(&mut self) -> io::Result<()> {
        let mut stream = self.serializer.take().ok_or(io::ErrorKind::NotConnected)?.finish()?;
        stream.write_all(b"\n")?;
        stream.flush()
    }
}

/// The serializer would write these as XML that no parser accepts.
fn check_fits_xml(quad: QuadRef) -> io::Result<()> {
    let refuse = |cause: String| {
        Err(io::Error::new(io::ErrorKind::InvalidData, format!("RDF/XML cannot {cause}; choose another format")))
    };
    let QuadRef { subject, predicate, object, .. } = quad;
    let mut tail = predicate.as_str().chars().rev().take_while(|&c| c.is_alphanumeric() || "_-.".contains(c));
    if !tail.any(|c| c.is_alphabetic() || c == '_') {
        return refuse(format!("name the property {predicate}"));
    }
    let TermRef::Literal(literal) = object else {
        return Ok(());
    };
    match literal
        .value()
        .chars()
        .find(|c| matches!(c, '\0'..='\x08' | '\x0B' | '\x0C' | '\x0E'..='\x1F' | '\u{FFFE}' | '\u{FFFF}'))
    {
        Some(c) => refuse(format!("hold the character U+{:04X} in the {predicate} of {subject}", c as u32)),
        None => Ok(()),
    }
}

/// Hands each quad to a function.
pub struct Quads<F>(pub F);

impl<F: FnMut(QuadRef) + Send> Output for Quads<F> {
    fn syntax(&self) -> Syntax {
        Syntax::Packed
    }

    fn write(&mut self, block: &Block) -> io::Result<()> {
        block.for_each_quad(|quad| {
            (self.0)(quad);
            Ok(())
        })
    }
}
