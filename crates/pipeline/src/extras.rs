//! Other people's RDF for `allWithExtras.ttl`: downloaded or in the project, with IRIs rewritten.

use std::collections::HashMap;
use std::fs;

use ehri_kg_fetch::{Error as Fault, Request};
use ehri_kg_rdf::{Block, Iri, Output, Prefix, Syntax, Term};
use oxrdf::vocab::rdf::LANG_STRING;
use oxrdf::{TermRef, Triple};
use oxttl::TurtleParser;
use serde::{Deserialize, Serialize};

use crate::config::Extra;
use crate::download::Portal;
use crate::error::{AtPath, Error, Result};
use crate::execute::CONVERSIONS;
use crate::folder::{self, Folder};
use crate::ledger::Ledger;
use crate::part::{Draft, Part, Seals, VERSION};
use crate::project::Project;
use crate::seal::{key, sha256};
use crate::store::MARKERS;

/// Stored in the ledger, so a change to it is a change of format.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Marker {
    /// The SHA-256 of the URL. Empty while a refresh is due.
    url: String,
    sha256: String,
}

pub struct Extras<'a> {
    folder: &'a Folder,
    pub markers: Ledger<String, Marker>,
    conversions: Ledger<String, (String, Seals)>,
}

impl<'a> Extras<'a> {
    pub fn open(folder: &'a Folder) -> Result<Self> {
        let state = folder.extras_state();
        Ok(Self {
            folder,
            markers: Ledger::load(state.join(MARKERS))?,
            conversions: Ledger::load(state.join(CONVERSIONS))?,
        })
    }

    pub fn mark_for_refresh(&self) -> Result<()> {
        self.markers
            .all()
            .into_iter()
            .try_for_each(|(name, marker)| self.markers.set(name, Some(&Marker { url: String::new(), ..marker })))
    }

    pub fn download(&self, portal: &Portal, extra: &Extra) -> Result<()> {
        let Some(address) = &extra.url else {
            return Ok(());
        };
        let (name, url) = (extra.name(), portal.resolve(address));
        let path = self.folder.inputs.join(&name);
        let is_good = match (fs::read(&path), self.markers.get(&name)) {
            (Ok(bytes), Some(marker)) => marker == Marker { url: sha256(url.as_bytes()), sha256: sha256(&bytes) },
            // A copy that was put there by hand serves, unless it must match the portal's pages.
            (Ok(bytes), None) => url == *address && parse(&bytes).is_ok_and(|(triples, _)| !triples.is_empty()),
            (Err(_), _) => false,
        };
        if is_good {
            return Ok(());
        }
        let bytes = portal.retry(&format!("the extra {name}"), || {
            let bytes = portal.client.send(&Request::get(&url))?.body;
            let (triples, _) =
                parse(&bytes).map_err(|cause| Fault::passing(format!("the reply is not Turtle: {cause}")))?;
            if triples.is_empty() { Err(Fault::passing("the reply has no triples")) } else { Ok(bytes) }
        })?;
        self.markers.set(name, Some(&Marker { url: sha256(url.as_bytes()), sha256: sha256(&bytes) }))?;
        folder::write(&path, &bytes)?;
        portal.progress.advance();
        Ok(())
    }

    fn read(&self, project: &Project, extra: &Extra) -> Result<Vec<u8>> {
        let name = extra.name();
        let path = match extra.file.as_ref().map(|file| project.locate(file)) {
            Some(Err(built_in)) => return Ok(built_in.into()),
            Some(Ok(path)) => path,
            None => self.folder.inputs.join(&name),
        };
        if !path.exists() {
            return Err(Error::Failed(format!(
                "the extra {} is missing; --no-extras leaves allWithExtras.ttl out",
                path.display()
            )));
        }
        let bytes = fs::read(&path).cannot("read", &path)?;
        if extra.url.is_some() && bytes.trim_ascii().is_empty() {
            return Err(Error::Failed(format!(
                "the extra {} is empty; a run without --offline replaces it",
                path.display()
            )));
        }
        if self.markers.get(&name).is_some_and(|marker| extra.url.is_some() && marker.sha256 != sha256(&bytes)) {
            return Err(Error::Failed(format!(
                "{} is damaged: it is not the file that was downloaded; a run without --offline replaces it",
                path.display()
            )));
        }
        Ok(bytes)
    }

    fn part(&self, name: &str) -> Part {
        let path = self.folder.extras_state().join(&sha256(name.as_bytes())[..16]);
        Part { turtle: path.with_extension("ttl"), index: path.with_extension("index") }
    }

    /// The extra as a part for the merger. It is made if it is not up to date and `may_write` is set.
    pub fn prepare(&self, project: &Project, extra: &Extra, may_write: bool) -> Result<(Part, Seals)> {
        let (name, bytes) = (extra.name(), self.read(project, extra)?);
        let (part, key) = (self.part(&name), key([VERSION, &sha256(&bytes), &format!("{:?}", extra.rewrite)]));
        let done = self
            .conversions
            .get(&name)
            .filter(|(done, _)| *done == key)
            .and_then(|(_, mut seals)| part.verify(&mut seals).then_some(seals));
        let seals = match done {
            Some(seals) => seals,
            None if may_write => part
                .write(&rewrite(extra, &bytes).map_err(|cause| Error::Failed(format!("the extra {name}: {cause}")))?)?,
            None => return Err(Error::Failed(format!("the extra {name} has changed"))),
        };
        if may_write {
            self.conversions.set(name, Some(&(key, seals.clone())))?;
        }
        Ok((part, seals))
    }

    pub fn tidy(&self) -> Result<()> {
        self.markers.tidy().and_then(|()| self.conversions.tidy())
    }
}

/// Each name, with its colon, and its namespace.
type Prefixes = Vec<(String, String)>;

fn parse(bytes: &[u8]) -> std::result::Result<(Vec<Triple>, Prefixes), String> {
    let mut parser = TurtleParser::new().for_reader(ehri_kg_engine::decode(bytes, None));
    let triples = parser.by_ref().collect::<std::result::Result<_, _>>().map_err(|error| error.to_string())?;
    let mut prefixes: Vec<_> =
        parser.prefixes().map(|(name, namespace)| (format!("{name}:"), namespace.to_owned())).collect();
    prefixes.sort();
    Ok((triples, prefixes))
}

fn rewrite(extra: &Extra, bytes: &[u8]) -> std::result::Result<Draft, String> {
    let (triples, prefixes) = parse(bytes)?;
    // Of the starts that match, the longest sorts last.
    let moved = |iri: &str| {
        extra
            .rewrite
            .iter()
            .rev()
            .find_map(|(from, to)| Some(format!("{to}{}", iri.strip_prefix(from)?)))
            .unwrap_or(iri.into())
    };
    let prefixes: Vec<_> =
        prefixes.iter().filter_map(|(name, namespace)| Prefix::new(name, &moved(namespace))).collect();
    let (scope, mut labels) = (sha256(extra.name().as_bytes()), HashMap::new());
    let mut block = Block::new(Syntax::Turtle);
    for triple in &triples {
        let terms: [TermRef; 3] =
            [triple.subject.as_ref().into(), triple.predicate.as_ref().into(), triple.object.as_ref()];
        let mut texts = [const { String::new() }; 3];
        for (term, text) in terms.iter().zip(&mut texts) {
            match term {
                TermRef::NamedNode(node) => {
                    *text = moved(node.as_str());
                    ehri_kg_rdf::iri::check(text).map_err(|cause| format!("rewriting {node} gives no IRI: {cause}"))?;
                }
                // The parser labels `[]` at random, and another file may use the same labels.
                TermRef::BlankNode(node) => {
                    let next = labels.len();
                    *text = format!("x{}n{}", &scope[..16], labels.entry(node.as_str()).or_insert(next));
                }
                TermRef::Literal(literal) if literal.language().is_none() || literal.datatype() == LANG_STRING => {}
                // The parser takes these only in a build with the validators.
                other => return Err(format!("{other} is RDF 1.2, which cannot be merged")),
            }
        }
        let iri = |text| Iri::Made(text, Prefix::best_for(text, &prefixes));
        let [subject, object] = [0, 2].map(|at| match terms[at] {
            TermRef::NamedNode(_) => Term::Iri(iri(&texts[at])),
            TermRef::Literal(literal) => match literal.language() {
                Some(tag) => Term::Tagged(literal.value(), tag),
                None => Term::typed(literal.value(), iri(literal.datatype().as_str())),
            },
            _ => Term::Blank(&texts[at]),
        });
        block.subject(subject, None);
        block.triple(iri(&texts[1]), object);
    }
    let mut draft = Draft::new(&prefixes, block.bytes().len());
    draft.write(&block).map_err(|error| error.to_string())?;
    Ok(draft)
}
