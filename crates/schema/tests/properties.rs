//! What holds for any JSON, tried on seeded random records.

use ehri_kg_json::Document;
use ehri_kg_schema::{Expectation, Schema, Shape, tree};
use fastrand::Rng;

const ROUNDS: u64 = 150;

fn key(rng: &mut Rng, style: u8) -> String {
    match style {
        0 => format!("P{}", rng.u8(..90)),
        1 => rng.choice(["en", "de", "fr", "pt-BR"]).unwrap().into(),
        _ => rng.choice(["id", "name", "names", "en", "P1", "a b", "", "$ref", "type", "\\u00e9\\n"]).unwrap().into(),
    }
}

/// Keys may repeat in an object, and some objects have enough of them to become maps on the way.
fn value(rng: &mut Rng, depth: u8) -> String {
    match rng.u8(if depth == 0 { 4..10 } else { 0..10 }) {
        0..3 => {
            let style = rng.u8(..5);
            let (len, depth) = if style == 0 && rng.bool() { (40, depth / 2) } else { (rng.u8(..4), depth - 1) };
            let members: Vec<_> = (0..len).map(|_| format!("\"{}\":{}", key(rng, style), value(rng, depth))).collect();
            format!("{{{}}}", members.join(","))
        }
        3 => format!("[{}]", (0..rng.u8(..3)).map(|_| value(rng, depth - 1)).collect::<Vec<_>>().join(",")),
        _ => rng.choice(["null", "true", "1", "-20", "1.0", "2.5e3", "0.5", "\"\"", "\"1\"", "\"x\""]).unwrap().into(),
    }
}

fn records(rng: &mut Rng) -> Vec<String> {
    (0..rng.u8(1..20)).map(|_| value(rng, 3)).collect()
}

fn shape(records: &[String]) -> Shape {
    let mut shape = Shape::default();
    Document::parse(&records.join("\n")).unwrap().roots().for_each(|record| shape.add_with_examples(record));
    shape
}

/// Goes through the schema's text, as the command does.
fn drift(schema: &Schema, records: &[String]) -> Vec<String> {
    let expectation = Expectation::new(&schema.to_string().parse().unwrap());
    let tally = expectation.compare(Document::parse(&records.join("\n")).unwrap().roots(), &|_| String::new());
    expectation.findings(&tally).iter().map(ToString::to_string).collect()
}

#[test]
fn order_and_sharing_among_threads_do_not_matter() {
    for seed in 0..ROUNDS {
        let mut rng = Rng::with_seed(seed);
        let mut records = records(&mut rng);
        let whole = shape(&records);
        rng.shuffle(&mut records);
        let mut merged = Shape::default();
        records.chunks(rng.usize(1..6)).for_each(|share| merged.merge(&shape(share)));
        assert_eq!(Schema::of(&merged), Schema::of(&whole), "seed {seed}");
        assert_eq!(tree(&merged), tree(&whole), "seed {seed}");
    }
}

#[test]
fn hardening_ends_in_an_empty_diff_and_forgets_nothing() {
    let mut drifted = 0;
    for seed in 0..ROUNDS {
        let mut rng = Rng::with_seed(seed);
        let mut seen = records(&mut rng);
        let mut schema = Schema::of(&shape(&seen));
        assert_eq!(drift(&schema, &seen), [""; 0], "seed {seed}");
        for _ in 0..3 {
            let more = records(&mut rng);
            drifted += u64::from(!drift(&schema, &more).is_empty());
            schema = schema.to_string().parse().unwrap();
            schema.widen(&shape(&more));
            seen.extend(more);
            assert_eq!(drift(&schema, &seen), [""; 0], "seed {seed}");
        }
    }
    assert!(drifted > ROUNDS, "only {drifted} rounds had anything to harden");
}

#[test]
fn the_deepest_json_gets_a_schema_that_can_be_read_back() {
    let records = [format!("{}1{}", "{\"a\":".repeat(200), "}".repeat(200))];
    assert_eq!(drift(&Schema::of(&shape(&records)), &records), [""; 0]);
}
