use ehri_kg_script::Language::Rhai;

use crate::{assert_fails, assert_gives, assert_refused, compile};

#[rustfmt::skip]
const RESULTS: &[(&str, &str, &[&str])] = &[
    ("x.to_upper()", "old letters", &["OLD LETTERS"]),
    ("parse_int(x) < 1945", "1942", &["true"]),
    ("`${x} ${parse_int(x) + 1}`", "1", &["1 2"]),
    ("parse_float(x) * 2", "1.5", &["3.0"]),
    ("x[0]", "é!", &["é"]),
    ("x.split(\" \")", "a b", &["a", "b"]),
    ("[x, (), [1, true]]", "a", &["a", "1", "true"]),
    ("if x != \"\" { x }", "", &[]),
    ("print(x); debug(x); exit(x)", "a", &["a"]),
    ("x.trim()", " a ", &["a"]),
    ("x.trim(); x", " a ", &["a"]),
    ("x.trim().replace(\"-\", ' ').remove('!').make_upper()", " a-b! ", &["A B"]),
    ("x.truncate(2).pad(5, \"xy\")", "éèa", &["éèxyx"]),
    ("x.crop(1, 2)", "abcd", &["bc"]),
    ("x.crop(1..3)", "abcd", &["bc"]),
    ("x.split(',').map(|s| s.trim()).filter(|s| s != \"\").join(\"+\")", "a, b", &["a+b"]),
    ("let all = x.split(','); all.sort(); all", "b,a", &["a", "b"]),
    ("x.regex_matches(`\\d+`)", "12", &["true"]),
    ("x.regex_find(`\\d{4}`)", "1939-1945", &["1939", "1945"]),
    ("x.regex_replace(`(.+), (.+)`, \"$2 $1\")", "Frank, Anne", &["Anne Frank"]),
    ("x.regex_split(`\\s*;\\s*`)", "a ; b", &["a", "b"]),
    ("parse_json(x).a", "{\"a\": 1}", &["1"]),
    ("let n = 0; for i in 0..5000 { n += i } n", "", &["12497500"]),
];

#[test]
fn results_become_values() {
    for (body, argument, expected) in RESULTS {
        assert_gives(Rhai, &format!("fn f(x) {{ {body} }}"), argument, expected);
    }
}

#[test]
fn constants_are_visible_in_functions() {
    let source = "\u{feff}fn f(x) { g(x) + SUFFIX }
        const CODES = #{ de: \"ger\" }; const SUFFIX = \"!\".to_upper();
        private fn g(x) { global::CODES[x] + CODES[x] }";
    assert_gives(Rhai, source, "de", &["gerger!"]);
}

#[test]
fn only_public_functions_are_listed() {
    let library = compile(Rhai, "fn b(x, y) { |z| z } fn b(x) {} private fn c() {} fn a() {}");
    let listed: Vec<_> = library.functions().iter().map(|f| (&*f.name, f.arity)).collect();
    assert_eq!(listed, [("a", 0), ("b", 1), ("b", 2)]);
}

#[test]
fn failures_name_their_cause_and_line() {
    for (body, expected) in [
        ("#{ a: x }", "returned a map"),
        ("[x, |y| y]", "returned a function pointer"),
        ("throw \"no date\"", "no date (line 2)"),
        ("x.shout()", "Function not found: shout (string) (line 2)"),
        ("parse_int(x)", "(line 2)"),
        ("x.split(',').sort()", "`sort` changes its value in place"),
        ("try { sleep(5) } catch { }", "`sleep` is not available"),
        ("timestamp()", "Function not found"),
        ("Fn(\"ev\" + \"al\").call(x)", "eval"),
    ] {
        assert_fails(Rhai, &format!("fn f(x) {{\n{body} }}"), "a", expected);
    }
}

#[test]
fn bad_files_are_refused() {
    for (source, expected) in [
        ("fn f(x) { x + }", "Unexpected"),
        ("fn f(x) { y }", "`y` is not defined"),
        ("let y = 1; fn f(x) { y }", "`y` is not defined"),
        ("import \"other\" as other;", "import"),
        ("fn f(x) { eval(x) }", "eval"),
        ("const A = parse_int(\"a\");", "integer"),
        ("let n = 0; const NEXT = || n += 1;", "plain data"),
    ] {
        assert_refused(Rhai, &format!("\n{source}"), 2, expected);
    }
}
