//! Which parts of its JSON a mapping reads, found without data.

use ehri_kg_json::{Outline, Path};
use ehri_kg_syntax::ast::Word;

use crate::plan::{Language, LevelId, Plan};

pub fn trace(plan: &Plan, source: &str, outline: &mut dyn Outline) {
    for feed in &plan.feeds {
        if feed.language == Language::JsonPath && plan.sources[feed.source].name == source {
            feed.tops.iter().for_each(|&top| trace_level(plan, top, &[0], outline));
        }
    }
}

fn trace_level(plan: &Plan, level: LevelId, parents: &[usize], outline: &mut dyn Outline) {
    let level = &plan.levels[level];
    // An array stands for its elements.
    let mut rows = matches(&level.query, parents, outline);
    rows.extend(rows.iter().filter_map(|&row| outline.elements(row)).collect::<Vec<_>>());
    rows.iter().for_each(|&row| outline.note_read(row));
    for field in &level.fields {
        // A field gives all that is in what it matches: an array's elements, or an object as JSON.
        let matched = matches(&field.query, &rows, outline);
        outline.descendants(&matched).into_iter().for_each(|part| outline.note_read(part));
    }
    level.children.iter().for_each(|&child| trace_level(plan, child, &rows, outline));
}

fn matches(query: &Word, rows: &[usize], outline: &mut dyn Outline) -> Vec<usize> {
    query.text.parse::<Path>().map(|path| path.trace(outline, rows)).unwrap_or_default()
}
