//! The reader through which every command reads RDF, so that a file means the same to all of them.

use std::io::Read;
use std::path::Path;

use ehri_kg_io::stream::Bytes;
use ehri_kg_io::{Location, decode};
use oxrdf::vocab::rdf::LANG_STRING;
use oxrdf::{Literal, Quad, Term, Triple};
use oxrdfio::{JsonLdProfileSet, RdfFormat, RdfParseError, RdfParser, ReaderQuadParser};

use crate::format::{Format, rdf_extension};
use crate::iri::{self, Stem};
use crate::term::Prefix;

/// The base IRI of text that has no location, such as standard input.
pub const DEFAULT_BASE_IRI: &str = "file:///";

/// The end of the parser's error for a literal that ShExML writes. After this error the parser still gives the
/// triple. Its lenient mode would not do, since that also lets broken IRIs through.
const UNTAGGED_LANG_STRING: &str = "without a language tag must not be rdf:langString";

/// The parser takes RDF/XML that breaks off between two tags for a whole document. So this tag is put after the text:
/// the parser's error then says whether an element was still open.
const END_OF_XML: &str = "</end-of-the-text>";
const NOTHING_IS_OPEN: &str = "does not match any open tag";
const REMOTE_CONTEXT: &str = "to load remote contexts";

/// Why RDF could not be read. The caller adds the name of the file.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("the base IRI is not valid: {0}")]
    BaseIri(#[from] oxrdf::IriParseError),
    #[error("it breaks off before its elements are closed")]
    BreaksOff,
    #[error("its @context is on the web, and nothing is fetched; put the context itself in the file")]
    RemoteContext,
    #[error(transparent)]
    Parse(#[from] RdfParseError),
}

/// The quads of one document, in its order. An `rdf:langString` without a language tag becomes a plain literal.
///
/// ```
/// let text = "<b1> <title> 'Letters' .";
/// let mut reader = ehri_kg_rdf::RdfReader::new("boxes.ttl", Some("http://example.org/"), text.as_bytes())?;
/// assert_eq!(reader.next().unwrap()?.subject.to_string(), "<http://example.org/b1>");
/// # Ok::<(), ehri_kg_rdf::ReadError>(())
/// ```
pub struct RdfReader<'a> {
    parser: ReaderQuadParser<Box<dyn Read + 'a>>,
    format: Format,
}

impl<'a> RdfReader<'a> {
    /// The extension of `name` gives the format, which is Turtle if the extension is unknown. `text` is already
    /// unpacked, and is UTF-8 unless it has a byte order mark. Without a `base_iri`, a relative IRI is an error.
    pub fn new(name: &str, base_iri: Option<&str>, text: impl Read + 'a) -> Result<Self, ReadError> {
        let format = Format::of_file(name).unwrap_or(Format::Turtle);
        let mut parser = RdfParser::from_format(match format {
            Format::Turtle if rdf_extension(name).as_deref() == Some("n3") => RdfFormat::N3,
            Format::Turtle => RdfFormat::Turtle,
            Format::NTriples => RdfFormat::NTriples,
            Format::NQuads => RdfFormat::NQuads,
            Format::TriG => RdfFormat::TriG,
            Format::RdfXml => RdfFormat::RdfXml,
            Format::JsonLd => RdfFormat::JsonLd { profile: JsonLdProfileSet::empty() },
        });
        if let Some(base_iri) = base_iri {
            parser = parser.with_base_iri(base_iri)?;
        }
        let text: Box<dyn Read + 'a> = match (format, decode(text, None)) {
            (Format::RdfXml, text) => Box::new(LineFeeds { text, after_return: false }.chain(END_OF_XML.as_bytes())),
            (_, text) => Box::new(text),
        };
        Ok(Self { parser: parser.for_reader(text), format })
    }

    /// The prefixes that have been declared so far, sorted by name.
    pub fn prefixes(&self) -> Vec<Prefix> {
        let declared = self.parser.prefixes();
        let mut prefixes: Vec<_> = declared.filter_map(|(name, iri)| Prefix::new(&format!("{name}:"), iri)).collect();
        prefixes.sort_by(|a, b| a.name().cmp(b.name()));
        prefixes
    }

    /// One line of Turtle that sets the base and the prefixes as they are now.
    pub(crate) fn directives(&self) -> String {
        let mut directives: Vec<_> =
            self.parser.prefixes().map(|(name, iri)| format!("@prefix {name}: <{iri}> . ")).collect();
        directives.sort_unstable();
        directives.extend(self.parser.base_iri().map(|iri| format!("@base <{iri}> . ")));
        directives.concat()
    }
}

impl Iterator for RdfReader<'_> {
    type Item = Result<Quad, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            match self.parser.next()? {
                Ok(mut quad) => {
                    if let Term::Literal(literal) = &mut quad.object
                        && literal.language().is_none()
                        && literal.datatype() == LANG_STRING
                    {
                        *literal = Literal::new_simple_literal(literal.value());
                    }
                    return Some(Ok(quad));
                }
                Err(error) => match error.to_string() {
                    text if text.ends_with(UNTAGGED_LANG_STRING) => {}
                    text if text.contains(END_OF_XML) => {
                        return (!text.contains(NOTHING_IS_OPEN)).then_some(Err(ReadError::BreaksOff));
                    }
                    text if text.contains(REMOTE_CONTEXT) => return Some(Err(ReadError::RemoteContext)),
                    _ => return Some(Err(error.into())),
                },
            }
        }
    }
}

/// XML reads every line end as a line feed. The parser does not, so a file saved on Windows would have other literals.
struct LineFeeds<R> {
    text: R,
    after_return: bool,
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        loop {
            let (count, mut kept) = (self.text.read(buffer)?, 0);
            for at in 0..count {
                let byte = buffer[at];
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += usize::from(!(std::mem::replace(&mut self.after_return, byte == b'\r') && byte == b'\n'));
            }
            if kept > 0 || count == 0 {
                return Ok(kept);
            }
        }
    }
}

/// The IRI against which the relative IRIs in a file are resolved: the file's own URL (RFC 3986, section 5.1.3).
pub fn base_iri(location: &Location) -> String {
    match location.base_iri() {
        Some(url) if iri::check(url.as_str()).is_ok() => url.into(),
        // A URL may hold characters that an IRI may not, such as the brackets in a folder named `[old]`.
        Some(url) => Stem::new("").join(url.as_str()),
        None => DEFAULT_BASE_IRI.to_owned(),
    }
}

/// Gives `take` the triples of every graph in a document, and returns its prefixes. Errors name the document.
pub fn read_triples(
    name: &str,
    base_iri: &str,
    text: impl Read,
    take: &mut dyn FnMut(Triple),
) -> ehri_kg_io::Result<Vec<Prefix>> {
    let mut reader = RdfReader::new(name, Some(base_iri), text).map_err(|error| cannot_read(name, error))?;
    let format = reader.format;
    for quad in &mut reader {
        take(quad.map_err(|error| cannot_read(&format!("{name} as {format}"), error))?.into());
    }
    Ok(reader.prefixes())
}

/// Like [`read_triples`], for a file that may be packed with gzip or bzip2.
pub fn read_triples_at(path: &Path, take: &mut dyn FnMut(Triple)) -> ehri_kg_io::Result<Vec<Prefix>> {
    let name = path.display().to_string();
    let unpacked = std::fs::File::open(path).and_then(|file| Bytes::unpack(Box::new(file)));
    let text = unpacked.map_err(|error| cannot_read(&name, error))?;
    read_triples(&name, &base_iri(&Location::Path(path.to_owned())), text, take)
}

pub(crate) fn cannot_read(what: &str, cause: impl std::fmt::Display) -> ehri_kg_io::Error {
    ehri_kg_io::Error::Failed(format!("cannot read {what}: {cause}"))
}

/// Like [`read_rdf`], for a file that may be packed with gzip or bzip2. Relative IRIs start from the file's own URL.
pub fn read_rdf_file(path: &Path, take: &mut dyn FnMut(Triple)) -> Result<Vec<Prefix>, String> {
    read_triples_at(path, take).map_err(|error| error.to_string())
}

/// Gives `take` the triples of every graph, and returns the prefixes. The format is Turtle unless `name` tells another.
pub fn read_rdf(name: &str, bytes: &mut dyn Read, take: &mut dyn FnMut(Triple)) -> Result<Vec<Prefix>, String> {
    read_triples(name, DEFAULT_BASE_IRI, bytes, take).map_err(|error| error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::RDF;

    fn objects(name: &str, base_iri: Option<&str>, text: &str) -> Result<Vec<String>, ReadError> {
        RdfReader::new(name, base_iri, text.as_bytes())?.map(|quad| Ok(quad?.object.to_string())).collect()
    }

    #[test]
    fn an_untagged_lang_string_is_plain_in_every_format() {
        let line = format!("<x:s> <x:p> \"a\"^^<{RDF}langString> .\n");
        let xml = format!(
            "<r:RDF xmlns:r='{RDF}'><r:Description><r:value r:datatype='{RDF}langString'>a</r:value></r:Description></r:RDF>"
        );
        let json = format!(r#"{{"x:p": {{"@value": "a", "@type": "{RDF}langString"}}}}"#);
        let lines = ["a.ttl", "a.nt", "a.nq", "a.trig", "a.n3", "a"].map(|name| (name, &line));
        for (name, text) in lines.into_iter().chain([("a.rdfs", &xml), ("a.jsonld", &json)]) {
            assert_eq!(objects(name, None, text).unwrap(), ["\"a\""], "{name}");
        }
    }

    #[test]
    fn a_document_that_is_cut_short_is_refused() {
        let xml =
            format!("<r:RDF xmlns:r='{RDF}'><!-- a --><r:Description>\n<r:value>a</r:value></r:Description>\n</r:RDF>");
        let json = r#"[{"@id": "x:s", "x:p": ["a"]}, {"@id": "x:t"}]"#;
        for (name, text) in [("a.rdf", xml.as_str()), ("a.jsonld", json), ("a.trig", "<x:g> { <x:s> <x:p> 'a' . }")] {
            assert_eq!(objects(name, None, &format!("{text}\n")).unwrap(), ["\"a\""]);
            (1..text.len()).for_each(|end| assert!(objects(name, None, &text[..end]).is_err(), "{}", &text[..end]));
        }
        let remote = objects("a.jsonld", None, r#"{"@context": "http://127.0.0.1:1/", "name": "a"}"#);
        assert!(matches!(remote, Err(ReadError::RemoteContext)));
    }

    #[test]
    fn a_relative_iri_needs_a_base() {
        let text = "\u{FEFF}<x:s> <x:p> <o> .";
        assert_eq!(objects("a.ttl", Some("http://example.org/a.ttl"), text).unwrap(), ["<http://example.org/o>"]);
        assert!(objects("a.ttl", None, text).is_err());
    }

    #[test]
    fn a_broken_iri_is_an_error_with_its_line() {
        let error = objects("a.nt", None, "<x:s> <x:p> <x:o> .\n<x:s> <x:p> <x:a b> .\n").unwrap_err();
        assert!(error.to_string().contains("line 2"), "{error}");
    }

    #[test]
    #[cfg(unix)]
    fn any_path_gives_a_valid_base() {
        assert_eq!(base_iri(&Location::Path("/[old] a|b/g.ttl".into())), "file:///%5Bold%5D%20a%7Cb/g.ttl");
        assert_eq!(base_iri(&Location::Stdin), DEFAULT_BASE_IRI);
    }
}
