//! The index against a plain set of quads, and its two readers against each other.

use std::collections::BTreeSet;
use std::io::Write;

use ehri_kg_graph::{Builder, Document, Graph};
use ehri_kg_rdf::{Block, Iri, Prefix, Syntax, Term, declare_prefix};

fn read<W: Write + Send>(builder: &mut Builder<W>, name: &str, text: &[u8]) {
    builder.read(Document { name, base_iri: "urn:base", text }).unwrap();
}

fn lines(graph: &Graph, triples: impl Iterator<Item = [u32; 3]>) -> Vec<String> {
    triples.map(|triple| triple.map(|id| graph.term(id).to_string()).join(" ")).collect()
}

#[test]
fn every_pattern_finds_what_a_scan_finds_in_memory_and_in_a_file() {
    let mut random = fastrand::Rng::with_seed(1);
    let quads: Vec<[u8; 4]> = (0..700).map(|_| [8, 4, 12, 3].map(|end| random.u8(..end))).collect();
    let name = |number: u8| format!("urn:{number}");
    let text = quads.iter().map(|quad| {
        let terms = &quad[..if quad[3] == 0 { 3 } else { 4 }];
        terms.iter().map(|term| format!("<{}> ", name(*term))).collect::<String>() + ".\n"
    });
    let text: String = text.collect();
    let (mut in_memory, mut in_file) = (Builder::in_memory(), Builder::new(tempfile::tempfile().unwrap()));
    read(&mut in_memory, "a.nq", text.as_bytes());
    read(&mut in_file, "a.nq", text.as_bytes());

    for graph in [in_memory.finish(), Graph::open(&in_file.save().unwrap()).unwrap()] {
        let id = |number| graph.iri(&name(number)).unwrap_or(u32::MAX);
        for _ in 0..1000 {
            let wanted = [(); 4].map(|()| random.bool().then(|| random.u8(..13)));
            let fits = |quad: &[u8; 4], terms| (0..terms).all(|at| wanted[at].is_none_or(|term| term == quad[at]));
            let [s, p, o, in_graph] = wanted.map(|term| term.map(id));
            let triple = |quad: &[u8; 4]| [quad[0], quad[1], quad[2]].map(id);

            let expected: BTreeSet<_> = quads.iter().filter(|quad| fits(quad, 3)).map(triple).collect();
            assert_eq!(graph.matching([s, p, o]).count(), expected.len());
            assert_eq!(graph.matching([s, p, o]).collect::<BTreeSet<_>>(), expected);

            let named = quads.iter().filter(|quad| quad[3] != 0 && fits(quad, 4));
            let expected: BTreeSet<_> = named.map(|quad| (triple(quad), id(quad[3]))).collect();
            let mut found: Vec<_> = graph.quads([s, p, o], in_graph).collect();
            found.sort_unstable();
            assert_eq!(found, Vec::from_iter(expected));
        }
        assert_eq!(graph.graph_names().map(|id| graph.text(id)).collect::<BTreeSet<_>>(), ["urn:1", "urn:2"].into());
        for predicate in graph.predicates() {
            let distinct = |at: usize| BTreeSet::from_iter(graph.pairs(predicate.id).iter().map(|pair| pair[at])).len();
            assert_eq!([predicate.subjects, predicate.objects], [0, 1].map(|at| distinct(at) as u32));
        }
    }
}

#[test]
fn what_blocks_wrote_is_read_as_the_general_parser_reads_it() {
    let mut random = fastrand::Rng::with_seed(2);
    let prefixes = [("a:", "http://a.org/"), (":", "urn:x:")].map(|(name, iri)| Prefix::new(name, iri).unwrap());
    let iris = ["http://a.org/b", "http://a.org/", "http://a.org/b/c#é", "urn:x:1:2", "urn:x:a%20b", "urn:y"];
    let iris = [&iris[..], &["http://www.w3.org/1999/02/22-rdf-syntax-ns#type"]].concat();
    let pieces =
        ["\"", "\\", "\n", "\r", "\t", "\u{1}", "\u{7f}", " .", " ;", "@en", "^^a:b", "א", "\n@prefix a: <x:> .\n"];
    let (mut text, mut block) = (Vec::new(), Block::new(Syntax::Turtle));
    prefixes.iter().for_each(|prefix| declare_prefix(prefix, &mut text));
    for _ in 0..20_000 {
        let [subject, predicate, other] = [(); 3].map(|()| iris[random.usize(..iris.len())]);
        let [subject, predicate, other] =
            [subject, predicate, other].map(|iri| Iri::Made(iri, Prefix::best_for(iri, &prefixes)));
        let literal: String = (0..random.u8(..5)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        if random.bool() || block.entries().is_empty() {
            block.subject(if random.u8(..9) == 0 { Term::Blank("b1") } else { Term::Iri(subject) }, None);
        }
        let objects = [Term::Iri(other), Term::Blank("b2"), Term::Plain(&literal), Term::Tagged(&literal, "en-GB")];
        block.triple(predicate, objects.get(random.usize(..5)).copied().unwrap_or(Term::typed(&literal, other)));
    }
    text.extend_from_slice(block.bytes());

    let (mut own, mut general) = (Builder::in_memory().with_threads(2), Builder::in_memory());
    own.read_written("a.ttl".as_ref(), &text[..], None).unwrap();
    general.read_with_shared_labels(Document { name: "a.ttl", base_iri: "urn:base", text: &text[..] }).unwrap();
    let [own, general] = [own, general].map(Builder::finish);
    assert!(own.len() > 5000);
    assert_eq!(lines(&own, own.matching([None; 3])), lines(&general, general.matching([None; 3])));
    assert!((0..own.term_count() as u32).all(|id| own.id(own.term(id)) == Some(id)));
}

#[test]
fn documents_have_their_own_blank_nodes_and_may_share_a_triple() {
    let mut builder = Builder::in_memory();
    for name in ["one", "two"] {
        builder.start_part(name);
        read(&mut builder, name, b"_:x <urn:p> [] . <urn:a> <urn:p> 01 .");
    }
    let graph = builder.finish();
    let shared = "<urn:a> <urn:p> \"01\"^^<http://www.w3.org/2001/XMLSchema#integer>";
    assert_eq!(lines(&graph, graph.part("two").unwrap().triples()), [shared, "_:file2_x <urn:p> _:file2-1"]);
    assert_eq!((graph.len(), graph.part("one").unwrap().len()), (3, 2));
}

#[test]
fn a_file_that_is_cut_short_does_not_open() {
    let mut builder = Builder::new(tempfile::tempfile().unwrap());
    read(&mut builder, "a.nt", b"<urn:a> <urn:b> <urn:c> .");
    let file = builder.save().unwrap();
    for length in (0..file.metadata().unwrap().len()).rev() {
        file.set_len(length).unwrap();
        assert!(Graph::open(&file).is_err(), "{length}");
    }
}
