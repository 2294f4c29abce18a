//! A damaged file is refused or runs. It never panics, and never translates to bad Rhai.

use ehri_kg_script::{Language, Library};
use fastrand::Rng;

use crate::scala::{HELPER, RESULTS};

const RHAI: &str = r#"const A = #{ a: [1, 2.5] };
fn f(x) { x.trim().regex_split(`(?i)[a-c\d]+|\s{2,}$`).map(|y| y + A.a[0]).join(",") }
fn g(x, y) { switch x { "a" => y.pad(3, '0'), _ => { try { parse_int(y) } catch { () } } } }"#;

/// Replaces a short run of characters with another run from the same source.
fn mutate(source: &str, random: &mut Rng) -> String {
    let mut chars: Vec<char> = source.chars().collect();
    for _ in 0..random.usize(1..3) {
        let length = chars.len();
        let mut run = || {
            let start = random.usize(..length);
            start..length.min(start + random.usize(..6))
        };
        let inserted = chars[run()].to_vec();
        chars.splice(run(), inserted);
    }
    chars.into_iter().collect()
}

#[test]
fn mutated_sources_never_panic() {
    let mut random = Rng::with_seed(1945);
    for round in 0..3000 {
        let (language, source) = match round % 10 {
            0 => (Language::Scala, mutate(HELPER, &mut random)),
            1 | 2 => (Language::Rhai, mutate(RHAI, &mut random)),
            _ => {
                let body = mutate(&format!("{}    ", RESULTS[random.usize(..RESULTS.len())].0), &mut random);
                (Language::Scala, format!("class A {{ def f(s: String) = {body} }}"))
            }
        };
        let mut messages = Vec::new();
        match Library::compile(language, &source) {
            Err(error) => messages.push(error.message),
            Ok(library) => {
                let mut runner = library.runner();
                for (index, function) in library.functions().iter().enumerate() {
                    let outcome = runner.call(index, &vec!["12"; function.arity], &mut |_| {});
                    messages.extend(outcome.err().map(|error| error.to_string()));
                }
            }
        }
        for internal in ["compiler failed", "interpreter fail", "cannot translate"] {
            assert!(!messages.concat().contains(internal), "{source}\n{messages:?}");
        }
    }
}
