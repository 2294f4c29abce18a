//! Addresses and content negotiation.

use std::io::Read;

use oxrdfio::{JsonLdProfileSet, RdfFormat};

use super::{PREFIXES, links, serve};
use crate::support::graph;
use crate::support::server::BROWSER;

const BOX: &str = ":b1 a :Box ; rdfs:label 'Briefe'@de ; :shelf 01 ; :lid [ :hinge [ :metal 'tin' ] ] ; :in :attic .";

#[test]
fn a_program_gets_the_triples_in_the_format_that_it_accepts() {
    let server = serve(&format!("{BOX} :b2 :nextTo :b1 ."), "");
    let expected = graph(&format!("{PREFIXES}{BOX}"), RdfFormat::Turtle);
    for (accept, media_type, format) in [
        ("*/*", "text/turtle", RdfFormat::Turtle),
        ("text/html;q=0.9, application/rdf+xml", "application/rdf+xml", RdfFormat::RdfXml),
        (
            "text/html, application/ld+json",
            "application/ld+json",
            RdfFormat::JsonLd { profile: JsonLdProfileSet::empty() },
        ),
        ("text/plain", "text/plain", RdfFormat::NTriples),
        ("application/n-quads", "application/n-quads", RdfFormat::NQuads),
        ("application/trig", "application/trig", RdfFormat::TriG),
        ("text/n3", "text/n3", RdfFormat::N3),
    ] {
        for reply in
            [server.get("/b1", &[&format!("Accept: {accept}")]), server.page(&format!("/b1.html?output={media_type}"))]
        {
            assert!(reply.headers["content-type"].starts_with(media_type), "{reply:?}");
            assert_eq!(graph(reply.text(), format), expected);
        }
    }
    server.get("/b1", &["Accept: application/rdf+json"]).is(200, &[r#""lang":"de""#, r#""type":"bnode""#]);
    server.get("/b1", &["Accept: application/trix"]).is(200, &["<plainLiteral xml:lang=\"de\">Briefe<"]);
    server.get("/b1", &["Accept: image/png"]).is(406, &["text/turtle"]);
    server.ask("DELETE /b1", &[], "").is(405, &[]);
}

#[test]
fn a_browser_is_sent_to_the_page() {
    let server = serve(BOX, "");
    assert_eq!(server.page("/b1").is(303, &[]).headers["location"], "/b1.html");
    let page = server.get("/b1.html", &["Accept: text/turtle"]).is(200, &["Briefe</h1>"]);
    for link in [
        "<http://example.org/b1>; rel=\"about\"",
        "<http://example.org/Box>; rel=\"type\"",
        "</b1?output=text%2Fturtle>; rel=\"alternate\"",
    ] {
        assert!(page.headers["link"].contains(link), "{page:?}");
    }
    // Triples that point to a resource are enough for a page, and not for RDF.
    server.page("/attic.html").is(200, &["What points here"]);
    server.get("/attic", &[]).is(404, &[]);
    server.page("/cellar").is(404, &["<h1>Not Found"]);
    server.page("/cellar.html").is(404, &[]);
}

#[test]
fn replies_can_be_cached_compressed_and_read_from_other_sites() {
    let server = serve(BOX, "");
    let plain = server.get("/b1", &["Origin: http://reader.invalid"]);
    assert_eq!(plain.headers["access-control-allow-origin"], "*");
    assert!(
        ["Accept,", "Accept-Language", "accept-encoding"].iter().all(|name| plain.headers["vary"].contains(name)),
        "{plain:?}"
    );
    let known = format!("If-None-Match: \"other\", {}", plain.headers["etag"]);
    assert!(server.get("/b1", &[&known]).is(304, &[]).body.is_empty());
    server.get("/b1", &[&known, "Accept: application/trig"]).is(200, &[]);

    let (packed, mut unpacked) = (server.get("/b1", &["Accept-Encoding: gzip"]), Vec::new());
    flate2::read::GzDecoder::new(&packed.body[..]).read_to_end(&mut unpacked).unwrap();
    assert_eq!(unpacked, plain.body);
    let preflight =
        server.ask("OPTIONS /sparql", &["Origin: http://reader.invalid", "Access-Control-Request-Method: POST"], "");
    assert_eq!(preflight.is(200, &[]).headers["access-control-allow-methods"], "*");
}

#[test]
fn every_iri_has_a_page_and_triples_of_its_own() {
    let iris = [
        "<Łódź>",
        "<%C5%81%C3%B3d%C5%BA>",
        "<a%20b>",
        "<a%2Fb>",
        "<a/b>",
        "<100%25/é>",
        "<it's&more>",
        "<a>",
        "<a.html>",
        "<q?x=1>",
        "<doc#one>",
        "<doc#two>",
        "<search>",
        "<-/list>",
        "<>",
        "<http://example.org//elsewhere.invalid/x>",
        "<x/%2E%2E/a>",
        "<urn:box:1>",
        "<http://other.invalid/b>",
        "_:blank",
    ];
    let data = iris.iter().enumerate().map(|(at, iri)| {
        format!(
            ":list :has {iri} . {iri} rdfs:label 'Item {at}.' ; :p {} .",
            (0..50).map(|n| n.to_string()).collect::<Vec<_>>().join(",")
        )
    });
    let server = serve(&data.collect::<String>(), "");
    let list = server.page("/list.html");
    for (at, iri) in iris.iter().enumerate() {
        let label = format!("Item {at}.");
        let [address] = &links(list.text(), &label)[..] else { panic!("no link to {iri}") };
        assert!(address.starts_with('/') && !address.starts_with("//") && !address.contains("/%2E"), "{address}");
        let page = server.page(address).is(200, &[&format!("{label}</h1>")]);
        server.page(&links(page.text(), "Turtle")[0]).is(200, &[&label]);
    }
    for (path, label) in [
        ("/a%20b", "Item 2."),
        ("/a/b", "Item 4."),
        ("/100%25/%c3%a9", "Item 5."),
        ("/it%27s%26more", "Item 6."),
        ("/q?x=1", "Item 9."),
    ] {
        server.get(path, &[]).is(200, &[label]);
    }
    server.get("/doc", &[]).is(200, &["Item 10.", "Item 11."]);
    server.get("/doc", &[BROWSER]).is(200, &["Item 10.", "Item 11."]);
}

#[test]
fn the_base_says_which_iris_are_served_at_their_paths() {
    let server = serve(&format!("{BOX} <http://other.invalid/data/c> :p 1 ."), "--base http://other.invalid/data");
    server.get("/c", &[]).is(200, &["other.invalid/data/c"]);
    server.get("/b1", &[]).is(404, &[]);
}

#[test]
fn the_data_set_describes_itself_and_can_be_downloaded() {
    let server = serve(BOX, "");
    let void = server.get("/.well-known/void", &["Accept: application/n-triples"]);
    let void = void
        .is(200, &["void#triples> \"7\"", "void#class> <http://example.org/Box>", "/sparql>", "/-/download/data.ttl>"]);
    assert!(graph(void.text(), RdfFormat::NTriples).len() > 20);
    assert_eq!(server.get("/-/download/data.ttl", &[]).text(), server.sandbox.read("data.ttl"));
    assert_eq!(server.get("/-/download/data.ttl", &["Range: bytes=0-3"]).is(206, &[]).text(), "BASE");
    for other in ["log", "..%2Fdata.ttl"] {
        server.get(&format!("/-/download/{other}"), &[]).is(404, &[]);
    }
    std::fs::rename(server.sandbox.path("data.ttl"), server.sandbox.path("data")).unwrap();
    server.get("/-/download/data.ttl", &["Accept-Encoding: identity"]).is(404, &[]);
}
