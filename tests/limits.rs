//! Input past a stated limit is refused with a message, and input just within it is read.

use crate::support::Sandbox;

fn one_field(location: &str, query: &str, field: &str) -> String {
    format!("SOURCE s <{location}> ITERATOR i <{query}> {{ FIELD v <{field}> }} :C :c {{ :p [s.i.v] }}")
}

fn nest(open: &str, inner: &str, close: &str, depth: usize) -> String {
    [open.repeat(depth), inner.into(), close.repeat(depth)].concat()
}

#[test]
fn data_nests_512_deep() {
    for (query, open, inner, close) in
        [("jsonpath: $..a[?(@ == 'x')]", "{\"a\":", "\"x\"", "}"), ("xpath: /a", "<a>", "x", "</a>")]
    {
        let field = if query.starts_with('x') { "." } else { "@" };
        let run =
            |depth| Sandbox::with(&[("s", &nest(open, inner, close, depth))]).map(&one_field("s", query, field), "");
        run(512).gives(":c :p \"x\" .");
        run(513).ends(1, &["s:1:", "limit of 512"]);
        run(1_000_000).ends(1, &["limit of 512"]);
    }
}

#[test]
fn broken_json_is_refused_wherever_it_is_cut() {
    let text = format!("{{\"{}\" {}1,2{}", "k".repeat(57_400), "{".repeat(9), " ".repeat(10_000));
    Sandbox::with(&[("s", &text)])
        .map(&one_field("s", "jsonpath: $.a[*]", "b"), "")
        .ends(1, &["s:1:", "not valid JSON"]);
}

#[test]
fn xml_entities_cannot_multiply_without_end() {
    let laughs: String =
        (1..10).map(|level| format!("<!ENTITY e{level} \"{}\">", format!("&e{};", level - 1).repeat(10))).collect();
    let wide = format!("<!ENTITY e9 \"{}\">", "x".repeat(100_000));
    let deep = format!("<!ENTITY e9 \"{}\">", nest("<a>", "", "</a>", 5000));
    for (entities, uses) in [(laughs, 1), (wide, 10_000), (deep, 1)] {
        let text = format!("<!DOCTYPE a [<!ENTITY e0 \"ha\">{entities}]><a>{}</a>", "&e9;".repeat(uses));
        Sandbox::with(&[("s", &text)]).map(&one_field("s", "xpath: /a", "."), "").ends(1, &["entities", "limit"]);
    }
}

#[test]
fn a_mapping_cannot_nest_or_multiply_without_end() {
    let doubling: String = (1..60).map(|n| format!("EXPRESSION e{n} <e{0} + e{0}>\n", n - 1)).collect();
    let chain: String = (1..1000).map(|n| format!("EXPRESSION e{n} <e{}>\n", n - 1)).collect();
    for mapping in [
        format!(":C :c {{ :p [{}] }}", nest("(", "\"x\"", ")", 100_000)),
        format!(":C :c {{ :p [{}] }}", nest("trim(", "\"x\"", ")", 100)),
        format!(":C :c {{ :p [\"x\" IF {}] }}", nest("NOT ", "\"x\"", "", 100_000)),
        format!("MATCHER m <a AS b> :C :c {{ :p [{}] }}", nest("", "\"x\"", " MATCHING m", 20_000)),
        nest("ITERATOR i <jsonpath: a> {", "", "}", 100_000),
        format!("EXPRESSION e0 <\"x\"> {doubling}"),
        format!("EXPRESSION e0 <\"x\"> {chain}"),
        one_field("s", &format!("jsonpath: $[?{}]", nest("(", "@", ")", 100_000)), "a"),
    ] {
        Sandbox::new().map(&mapping, "").ends(2, &["m.shexml:", "limit"]);
    }
}

#[test]
fn imports_nest_32_deep_and_cannot_multiply() {
    let sandbox = Sandbox::with(&[("0", ":C :c { a :C }")]);
    (1..40).for_each(|n| sandbox.write(&n.to_string(), format!("IMPORT <{}>", n - 1)));
    sandbox.map("IMPORT <31>", "").gives(":c a :C .");
    sandbox.map("IMPORT <32>", "").ends(2, &["limit of 32"]);
    (1..30).for_each(|n| sandbox.write(&n.to_string(), format!("IMPORT <{}>", n - 1).repeat(3)));
    sandbox.map("IMPORT <29>", "").ends(2, &["limit of 10000 imports"]);
}

#[test]
fn one_row_cannot_give_endless_combinations() {
    let sandbox = Sandbox::with(&[("s", &format!("{{\"v\": {:?}}}", (0..1000).collect::<Vec<_>>()))]);
    sandbox
        .map(&one_field("s", "jsonpath: $", "v").replace("[s.i.v]", "[s.i.v + s.i.v + s.i.v]"), "")
        .ends(1, &["s, record 1", "limit"]);
}

/// A stream with no end, which only the limit on a record's size can stop.
#[cfg(unix)]
#[test]
fn a_record_cannot_grow_without_end() {
    let sandbox = Sandbox::new();
    sandbox.map(&one_field("/dev/zero", "xpath: /a", "."), "").ends(1, &["/dev/zero:1", "limit of 256 MiB"]);
    sandbox.run("map -m /dev/zero").ends(2, &["limit of 32 MiB"]);
}
