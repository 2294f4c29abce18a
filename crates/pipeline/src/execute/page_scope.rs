//! Finds what in a template would need all pages at once, and so gives a wrong graph page by page.

use ehri_kg_engine::Mapping;
use ehri_kg_io::{Error, Result};
use ehri_kg_plan::{Expr, FieldId, IteratorId, Join, Plan, RowProperty, Selection, Step, TermKind, TermMap};

use super::Executor;
use crate::config::{Api, Entity, PageFormat};

const NUMBERED: &str = "this IRI is told apart only by a counter or by an item's position. Those start anew on each \
    page, so records on different pages would share it; put a field such as the item's id in it";
const JOINED: &str = "this JOIN pairs the items with rows of the same page only, so it would miss partners on other \
    pages; make the IRI from the key, or select the partner's fields in the query";

/// For an entity of several pages. `page` names the source that stands for each.
pub fn check(mapping: &Mapping, page: &str, entity: &Entity) -> Result<()> {
    let scope = Scope { plan: mapping.plan(), page, entity };
    for rule in &scope.plan.rules {
        let statements = rule.statements.iter();
        let objects = statements.flat_map(|statement| statement.objects.iter().map(|map| (map, &statement.place)));
        for (map, place) in [(&rule.subject, &rule.place)].into_iter().chain(objects) {
            if let Some(cause) = scope.problem(map) {
                return Err(Error::Failed(format!("{}:{}: {cause}", place.file.name, place.line_and_column().0)));
            }
        }
    }
    Ok(())
}

/// Whether the graph depends on which page an item is on, or where on it.
pub fn depends_on_order(executor: &Executor) -> bool {
    let scope = Scope { plan: executor.mapping.plan(), page: &executor.source, entity: executor.entity };
    let has_several_pages = executor.store.markers.keys().len() > 1;
    scope.plan.rules.iter().flat_map(|rule| rule.term_maps()).any(|map| {
        let mut depends = false;
        map.visit_qualifiers(&mut |selection| depends |= scope.reads_order(selection));
        depends
            || match map.kind {
                // A label is seen by no one. But if records share it, they share the node only within a page.
                TermKind::Blank => has_several_pages && !scope.is_own_label(&map.values),
                _ => scope.reads_order(&map.values),
            }
    })
}

struct Scope<'a> {
    plan: &'a Plan,
    page: &'a str,
    entity: &'a Entity,
}

/// What a value is made of.
#[derive(Default)]
struct Inputs {
    fields: Vec<FieldId>,
    /// The iterators whose positions it reads.
    positions: Vec<IteratorId>,
    has_counter: bool,
    has_page_name: bool,
}

impl Scope<'_> {
    fn problem(&self, map: &TermMap) -> Option<&'static str> {
        let joins_items = |step: &Step| matches!(*step, Step::Joined(join) if self.joins_items(&self.plan.joins[join]));
        self.is_numbered(map).then_some(NUMBERED).or(map.values.route.iter().any(joins_items).then_some(JOINED))
    }

    fn is_numbered(&self, map: &TermMap) -> bool {
        let inputs = self.inputs(std::slice::from_ref(&map.values));
        matches!(map.kind, TermKind::Iri(_))
            && inputs.fields.is_empty()
            && !inputs.has_page_name
            && self.restarts(&inputs)
    }

    /// Whether there is a number among them that starts anew on each page.
    fn restarts(&self, inputs: &Inputs) -> bool {
        inputs.has_counter
            || inputs.positions.iter().any(|&iterator| self.is_top(iterator) && self.is_on_page(iterator))
    }

    fn reads_order(&self, selection: &Selection) -> bool {
        let inputs = self.inputs(std::slice::from_ref(selection));
        self.restarts(&inputs)
            || inputs.has_page_name
            || selection.route.iter().any(|step| matches!(step, Step::Nth { .. }))
    }

    /// Whether no two items can give the same label.
    fn is_own_label(&self, label: &Selection) -> bool {
        let (inputs, Api::GraphQl(api)) = (self.inputs(std::slice::from_ref(label)), &self.entity.api) else {
            return false;
        };
        let is_id = |&field: &FieldId| {
            self.gives_items(field.iterator)
                && self.plan.field(field).query.text.trim_start_matches("$.") == api.paging.id
        };
        self.restarts(&inputs) || inputs.fields.iter().any(is_id)
    }

    fn joins_items(&self, join: &Join) -> bool {
        join.keys.iter().any(|key| {
            let [from, to] = [&key.from, &key.to].map(|side| self.inputs(side).fields);
            // The same key on the same rows pairs each item with itself, and so never leaves the page.
            let paths = |fields: &[FieldId]| fields.iter().map(|&field| self.path_of(field)).collect::<Vec<_>>();
            paths(&from) != paths(&to)
                && [&from, &to].iter().all(|side| side.iter().any(|field| self.is_on_page(field.iterator)))
                && from.iter().chain(&to).any(|field| self.gives_items(field.iterator))
        })
    }

    /// The queries that lead to a field, the innermost first.
    fn path_of(&self, field: FieldId) -> Vec<&str> {
        let iterators = self.plan.chain(field.iterator).map(|iterator| &self.plan.iterators[iterator].query);
        [&self.plan.field(field).query].into_iter().chain(iterators).map(|query| query.text.as_str()).collect()
    }

    fn is_top(&self, iterator: IteratorId) -> bool {
        self.plan.iterators[iterator].parent.is_none()
    }

    fn is_on_page(&self, iterator: IteratorId) -> bool {
        self.plan.sources[self.plan.scan_of(iterator).source].name == self.page
    }

    fn gives_items(&self, iterator: IteratorId) -> bool {
        let queries = [&self.plan.iterators[iterator].query.text, self.entity.api.items()];
        let [own, items] = queries.map(|query| match self.entity.api.format() {
            PageFormat::Json => query.trim().trim_start_matches("$.").trim_end_matches("[*]"),
            // `//oai:record[…]` and `/OAI-PMH/ListRecords/record` are the same rows.
            PageFormat::Xml => {
                query.split('[').next().unwrap_or(query).trim().rsplit(['/', ':']).next().unwrap_or(query)
            }
        });
        self.is_top(iterator) && own == items
    }

    fn inputs(&self, selections: &[Selection]) -> Inputs {
        let mut inputs = Inputs::default();
        selections.iter().for_each(|selection| self.gather(&selection.expr, &mut inputs));
        inputs
    }

    fn gather(&self, expr: &Expr, inputs: &mut Inputs) {
        expr.visit(&mut |expr| match *expr {
            Expr::Field(field) => inputs.fields.push(field),
            Expr::ElementField(member) => inputs.fields.push(self.plan.element_fields[member]),
            Expr::Row(_, RowProperty::File) => inputs.has_page_name = true,
            Expr::Row(_, RowProperty::Depth) => {}
            Expr::Row(iterator, _) => inputs.positions.push(iterator),
            Expr::Counter(_) => inputs.has_counter = true,
            Expr::NumberedSubjects(rule) => self.gather(&self.plan.rules[rule].subject.values.expr, inputs),
            _ => {}
        });
    }
}
