//! Writes RDF/XML.
//!
//! The serializer of `oxrdfio` leaves carriage returns bare, which an XML parser reads as line feeds. It also makes an
//! element of a class such as `aat:300028045`, which is no XML name.

use std::collections::BTreeMap;
use std::io::{self, Write};

use oxrdf::vocab::{rdf, xsd};
use oxrdf::{NamedOrBlankNode, QuadRef, TermRef};

use crate::{Block, Output, Prefix, RDF, Syntax};

/// XML lets no document bind a prefix of its own to these.
const RESERVED_NAMESPACES: [&str; 2] = ["http://www.w3.org/XML/1998/namespace", "http://www.w3.org/2000/xmlns/"];
/// The names in `rdf:` that are part of the syntax, or once were.
const RESERVED_NAMES: [&str; 12] = [
    "Description",
    "ID",
    "RDF",
    "about",
    "aboutEach",
    "aboutEachPrefix",
    "bagID",
    "datatype",
    "li",
    "nodeID",
    "parseType",
    "resource",
];

pub struct RdfXml<W> {
    stream: W,
    /// What has yet to be written. It is held back so that a run that fails at once prints nothing.
    text: String,
    /// The prefix of each namespace, with its colon.
    prefixes: BTreeMap<String, String>,
    /// The subject whose element is open, and the name of that element.
    open: Option<(NamedOrBlankNode, String)>,
}

/// An IRI as the name of an element.
struct Element<'a> {
    /// With its colon. Empty if the element has to declare its namespace.
    prefix: &'a str,
    namespace: &'a str,
    local: &'a str,
}

impl<W> RdfXml<W> {
    pub fn new(stream: W, prefixes: &[Prefix]) -> Self {
        let is_free = |prefix: &&Prefix| {
            ![":", "rdf:"].contains(&prefix.name())
                && !prefix.name().to_ascii_lowercase().starts_with("xml")
                && !RESERVED_NAMESPACES.contains(&prefix.namespace())
        };
        let by_name: BTreeMap<_, _> =
            prefixes.iter().filter(is_free).map(|prefix| (prefix.name(), prefix.namespace())).collect();
        let all = by_name.into_iter().chain([("rdf:", RDF)]);
        let prefixes: BTreeMap<String, String> = all.map(|(name, namespace)| (namespace.into(), name.into())).collect();
        let mut text = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<rdf:RDF");
        for (namespace, name) in &prefixes {
            attribute(&format!("xmlns:{}", name.trim_end_matches(':')), namespace, &mut text);
        }
        Self { stream, text: text + ">", prefixes, open: None }
    }

    fn add(&mut self, QuadRef { subject, predicate, object, .. }: QuadRef) -> io::Result<()> {
        if self.open.as_ref().is_none_or(|(open, _)| open.as_ref() != subject) {
            self.close_subject();
            // Parsers disagree on element names outside ASCII. Such a class is written with `rdf:type` instead.
            let class = match object {
                TermRef::NamedNode(class) if predicate == rdf::TYPE => {
                    Element::of(class.as_str(), &self.prefixes).filter(|class| class.local.is_ascii())
                }
                _ => None,
            };
            let element = class.as_ref().unwrap_or(&Element { prefix: "rdf:", namespace: RDF, local: "Description" });
            element.start("\n\t<", &mut self.text);
            identify(subject.into(), "rdf:about", &mut self.text);
            self.text.push('>');
            self.open = Some((subject.into_owned(), [element.prefix, element.local].concat()));
            if class.is_some() {
                return Ok(());
            }
        }
        let property = Element::of(predicate.as_str(), &self.prefixes)
            .ok_or_else(|| cannot(&format!("name the property {predicate}")))?;
        let text = &mut self.text;
        property.start("\n\t\t<", text);
        let TermRef::Literal(literal) = object else {
            identify(object, "rdf:resource", text);
            text.push_str("/>");
            return Ok(());
        };
        if let Some(c) = literal.value().chars().find(|&c| !is_xml_char(c)) {
            return Err(cannot(&format!("hold the character U+{:04X} in the {predicate} of {subject}", c as u32)));
        }
        match literal.language() {
            Some(language) => attribute("xml:lang", language, text),
            None if literal.datatype() == xsd::STRING => {}
            None => attribute("rdf:datatype", literal.datatype().as_str(), text),
        }
        text.push('>');
        escape(literal.value(), text);
        text.extend(["</", property.prefix, property.local, ">"]);
        Ok(())
    }

    fn close_subject(&mut self) {
        if let Some((_, name)) = self.open.take() {
            self.text.extend(["\n\t</", &name, ">"]);
        }
    }
}

fn cannot(action: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("RDF/XML cannot {action}; choose another format"))
}

impl<W: Write + Send> Output for RdfXml<W> {
    fn syntax(&self) -> Syntax {
        Syntax::Packed
    }

    fn write(&mut self, block: &Block) -> io::Result<()> {
        block.for_each_quad(|quad| self.add(quad))?;
        self.stream.write_all(self.text.as_bytes())?;
        self.text.clear();
        Ok(())
    }

    fn finish(&mut self) -> io::Result<()> {
        self.close_subject();
        self.text.push_str("\n</rdf:RDF>\n");
        self.stream.write_all(self.text.as_bytes())?;
        self.stream.flush()
    }
}

impl<'a> Element<'a> {
    /// `None` unless `iri` ends in an XML name that RDF/XML takes for that IRI.
    fn of(iri: &'a str, prefixes: &'a BTreeMap<String, String>) -> Option<Self> {
        let tail = iri.trim_end_matches(is_name_char).len();
        let (namespace, local) = iri.split_at(tail + iri[tail..].find(is_name_start)?);
        let is_reserved =
            RESERVED_NAMESPACES.contains(&namespace) || namespace == RDF && RESERVED_NAMES.contains(&local);
        (!is_reserved).then(|| Self { prefix: prefixes.get(namespace).map_or("", String::as_str), namespace, local })
    }

    fn start(&self, opening: &str, text: &mut String) {
        text.extend([opening, self.prefix, self.local]);
        if self.prefix.is_empty() {
            attribute("xmlns", self.namespace, text);
        }
    }
}

fn identify(node: TermRef, iri_attribute: &str, text: &mut String) {
    match node {
        TermRef::NamedNode(iri) => attribute(iri_attribute, iri.as_str(), text),
        // A label may start with a digit, and an XML name may not. `_` is doubled so that no two labels become one.
        TermRef::BlankNode(node) if node.as_str().starts_with(|c: char| c == '_' || c.is_ascii_digit()) => {
            attribute("rdf:nodeID", &format!("_{}", node.as_str()), text);
        }
        TermRef::BlankNode(node) => attribute("rdf:nodeID", node.as_str(), text),
        _ => {}
    }
}

/// `value` is an IRI, a label or a language tag, and so has no tab or line feed for a parser to turn into a space.
fn attribute(name: &str, value: &str, text: &mut String) {
    text.extend([" ", name, "=\""]);
    escape(value, text);
    text.push('"');
}

fn escape(value: &str, text: &mut String) {
    let mut done = 0;
    for (at, c) in value.char_indices() {
        let reference = match c {
            '&' => "&amp;",
            '<' => "&lt;",
            '>' => "&gt;",
            '"' => "&quot;",
            // Left bare, the first is read as a line feed, and in XML 1.1 so are the other two.
            '\r' => "&#13;",
            '\u{85}' => "&#133;",
            '\u{2028}' => "&#8232;",
            _ => continue,
        };
        text.extend([&value[done..at], reference]);
        done = at + c.len_utf8();
    }
    text.push_str(&value[done..]);
}

pub fn is_xml_char(c: char) -> bool {
    !matches!(c, '\0'..='\x08' | '\x0B' | '\x0C' | '\x0E'..='\x1F' | '\u{FFFE}' | '\u{FFFF}')
}

/// XML's `NameStartChar`, without the colon.
fn is_name_start(c: char) -> bool {
    matches!(c, 'A'..='Z' | '_' | 'a'..='z' | '\u{C0}'..='\u{D6}' | '\u{D8}'..='\u{F6}' | '\u{F8}'..='\u{2FF}'
        | '\u{370}'..='\u{37D}' | '\u{37F}'..='\u{1FFF}' | '\u{200C}'..='\u{200D}' | '\u{2070}'..='\u{218F}'
        | '\u{2C00}'..='\u{2FEF}' | '\u{3001}'..='\u{D7FF}' | '\u{F900}'..='\u{FDCF}' | '\u{FDF0}'..='\u{FFFD}'
        | '\u{10000}'..='\u{EFFFF}')
}

fn is_name_char(c: char) -> bool {
    is_name_start(c) || matches!(c, '-' | '.' | '0'..='9' | '\u{B7}' | '\u{300}'..='\u{36F}' | '\u{203F}'..='\u{2040}')
}
