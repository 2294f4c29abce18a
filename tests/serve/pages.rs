//! What the pages show.

use super::{PREFIXES, links, serve};
use crate::support::server::{BROWSER, Server, escaped};
use crate::support::{Sandbox, repository};

/// The names of the hits, in order.
fn hits(server: &Server, words: &str, narrowing: &str) -> Vec<String> {
    let page = server.page(&format!("/search?q={}{narrowing}", escaped(words))).is(200, &[]);
    let headings = page.text().split("<h2><a href=\"/").skip(1);
    headings.map(|heading| heading.split_once(".html").unwrap().0.into()).collect()
}

#[test]
fn the_sample_is_built_and_each_of_its_questions_has_an_answer() {
    let server = Server::start(Sandbox::new(), "--sample");
    server.page("/").is(200, &["<h1>EHRI Knowledge Graph", "By country", "<circle", "allWithExtras.ttl"]);
    let editor = server.page("/query/");
    let examples: Vec<_> = links(editor.text(), "").into_iter().filter(|link| link.starts_with("/query?")).collect();
    assert_eq!(
        examples.len(),
        std::fs::read_to_string(repository("ehri-kg.toml")).unwrap().matches("[[browse.question]]").count()
    );
    for example in examples {
        server.page(&example).is(200, &["<td"]);
    }
}

#[test]
fn another_graph_is_not_presented_as_ehris() {
    let server = serve(":b1 :name 'Letters' ; geo:lat 52.5 ; geo:long -13.25 .", "");
    assert!(!server.page("/").is(200, &["<h1>Knowledge graph", "<circle"]).text().contains("EHRI"));
    server.page("/b1.html").is(200, &["Letters</h1>", "52.5000° N, 13.2500° W"]);
}

#[test]
fn a_resource_is_named_in_the_readers_language_and_has_its_parts_in_place() {
    let server = serve(
        ":top rdfs:label 'Top' ; dct:isPartOf :b1 . :mid rdfs:label 'Mid' ; dct:isPartOf :top .
         :b1 rdfs:label 'Letters'@en, 'מכתבים'@he ; dct:isPartOf :mid ; rdfs:comment 'One.\\r\\n\\r\\nTwo.' ; :hasAddress <b1/address> .
         <b1/address> :street 'High Street' ; :addressOf :b1 .",
        "",
    );
    server.get("/b1.html", &["Accept-Language: fr, he-IL;q=0.8"]).is(200, &["<h1 dir=\"auto\" lang=\"he\">מכתבים"]);
    let page = server
        .page("/b1.html")
        .is(200, &["Letters</h1>", ">One.</p><p dir=\"auto\">Two.<", "Has address", "High Street"]);
    assert!(!page.text().contains("b1/address") && !page.text().contains("Address of"));
    let breadcrumb = page.text().split("Breadcrumb").nth(1).unwrap().split("</nav>").next().unwrap();
    assert_eq!(links(breadcrumb, ""), ["/top.html", "/mid.html"]);
}

#[test]
fn a_long_list_is_counted_and_its_pages_have_each_item_once() {
    let parts =
        (0..250).map(|at| format!(":p{at} rdfs:label 'Part {at}' ; dct:isPartOf :whole . :whole :has :p{at} ."));
    let server = serve(&parts.collect::<String>(), "");
    let page = server.page("/whole.html").is(200, &["250 links"]);
    let lists = links(page.text(), "See all 250");
    assert_eq!(lists.len(), 3);
    for list in lists {
        let (mut found, mut next) = (Vec::new(), Some(list));
        while let Some(address) = next {
            let page = server.page(&address);
            found.extend(links(page.text(), "Part "));
            next = links(page.text(), "Next").pop().map(|query| format!("/-/list{query}"));
        }
        assert_eq!(found, (0..250).map(|at| format!("/p{at}.html")).collect::<Vec<_>>());
    }
}

#[test]
fn search_ignores_case_and_accents_in_any_script_and_ranks_names_first() {
    let server = serve(
        ":apart a :File ; rdfs:label 'A' ; rdfs:comment 'The ghetto near Lodz'@en .
         :phrase a :File ; rdfs:label 'Some notes' ; rdfs:comment 'Of the ŁÓDŹ GHETTO, in 1942'@en .
         :long a :File ; rdfs:label 'Photographs of the Łódź Ghetto'@en .
         :exact a :Place ; rdfs:label 'Łódź ghetto'@pl .
         :other a :Place ; :called <other/1> ; :p 'שָׁלוֹם', 'ЇЖАК', '从上海来' . <other/1> :name 'Litzmannstadt' .",
        "",
    );
    assert_eq!(hits(&server, "lodz GHETTO", ""), ["exact", "long", "phrase", "apart"]);
    assert_eq!(hits(&server, "\"lodz ghetto\"", "&class=:File"), ["long", "phrase"]);
    assert_eq!(hits(&server, "lodz", "&language=pl&class="), ["exact"]);
    assert_eq!(hits(&server, "photo*", ""), ["long"]);
    for words in ["שלום", "їжак", "上海", "litzmannstadt"] {
        assert_eq!(hits(&server, words, ""), ["other"], "{words}");
    }
    for words in ["海上", "", "\"", "lodz OR nothing", "names:lodz", "*", "\0"] {
        assert!(hits(&server, words, "").is_empty(), "{words}");
    }
    server.page("/search?q=lodz").is(200, &["Of the <mark>ŁÓDŹ</mark> GHETTO"]);
}

#[test]
fn a_projects_settings_give_the_hierarchy_and_are_checked() {
    let data = ":at a :Land ; :n 'Austria' ; :has :a . :de a :Land ; :n 'Germany' ; :has :b . :a :n 'Archive' . :b :n 'Archive' ; geo:lat 1 ; geo:long 2 .";
    let project = |browse: &str| {
        let configuration = format!("entity = []\n[browse]\nprefixes.x = 'http://example.org/'\n{browse}");
        Sandbox::with(&[("data.ttl", &format!("{PREFIXES}{data}")), ("ehri-kg.toml", &configuration)])
    };
    let settings = "labels = ['x:n']\nparents = ['^<http://example.org/has>[x:Land]']\ngroups = 'x:Land'\ntiles = 'https://tiles.invalid/{z}/{x}/{y}.png'";
    let server = Server::start(project(settings), "--data data.ttl");
    assert_eq!(hits(&server, "archive", "&group=de"), ["b"]);
    let page = server.page("/b.html").is(200, &["<image href=\"https://tiles.invalid/15/"]);
    assert!(page.headers["content-security-policy"].contains("img-src 'self' https://tiles.invalid;"));
    for (wrong, words) in
        [("label = []", "unknown field `label`"), ("labels = ['y:n']", "`y:n` is not declared"), ("tiles = 'x'", "{z}")]
    {
        project(wrong).run("serve --port 0 --data data.ttl").ends(2, &[words]);
    }
}

#[test]
fn text_stays_text_and_a_script_is_never_a_link() {
    let hostile = "</title></textarea>\\\"><script>x</script>";
    let server = serve(
        &format!(
            ":b a <JavaScript:x> ; rdfs:label \"{hostile}\" ; rdfs:seeAlso <javascript:alert(1)>, <data:text/html,x> ; geo:lat 1 ; geo:long 1 .
             <javascript:alert(2)> rdfs:label 'script' ; dct:isPartOf :b ."
        ),
        "",
    );
    let query = |query: &str| format!("/query?query={}", escaped(query));
    let search = format!("/search?q=script+{}", escaped("\"><script>"));
    let list = "/-/list?parent=b".into();
    for address in [
        "/".into(),
        "/b.html".into(),
        search,
        list,
        query("SELECT * { ?s ?p ?o }"),
        query(hostile),
        "/-/resource?iri=javascript:alert(2)".into(),
    ] {
        let page = server.get(&address, &[BROWSER]);
        assert!(
            !page.text().contains("<script>")
                && page.headers["content-security-policy"].starts_with("default-src 'self';"),
            "{address}"
        );
        for link in links(page.text(), "") {
            assert!(link.starts_with(['/', '#', '?']) || link.starts_with("http://"), "{link} on {address}");
        }
    }
}
