//! Reads once more the fields that a term was made from. It calls no function and draws no number.

use ehri_kg_plan::{Expr, FieldId, IteratorId, Plan, Selection, TermMap};

use super::SourceValue;
use crate::evaluate::{EvalResult, Evaluator};

/// The fields by which people know a record, in the order of preference.
const ID_FIELDS: [&str; 2] = ["id", "identifier"];

/// Names the record with this number among all those of a top iterator.
pub type RecordNames<'t> = &'t dyn Fn(IteratorId, usize) -> String;

#[derive(Clone)]
pub struct Values<'t> {
    names: RecordNames<'t>,
    /// The record that the rule runs on.
    pub record: Option<String>,
    pub found: Vec<SourceValue>,
}

impl<'t> Values<'t> {
    pub fn new(names: RecordNames<'t>, evaluator: &Evaluator, top: Option<IteratorId>) -> Self {
        Self { names, record: top.map(|top| record_name(names, evaluator, top)), found: Vec::new() }
    }

    /// The cursor is where `map` has made a term of `value`.
    pub fn add_term<'a>(&mut self, evaluator: &mut Evaluator<'a, '_>, map: &'a TermMap, value: &str) -> EvalResult {
        match field_of(evaluator.environment.plan, &map.values.expr) {
            // The field's other values make other terms.
            Some((iterator, field)) => self.add(evaluator, iterator, field, vec![value.into()]),
            None => self.add_expr(evaluator, &map.values.expr)?,
        }
        let mut qualifiers = Vec::new();
        map.visit_qualifiers(&mut |selection| qualifiers.push(selection));
        qualifiers.into_iter().try_for_each(|selection| self.add_selection(evaluator, selection))
    }

    pub fn add_members<'a>(&mut self, evaluator: &mut Evaluator<'a, '_>, maps: &'a [TermMap]) -> EvalResult {
        maps.iter().try_for_each(|map| self.add_selection(evaluator, &map.values))
    }

    fn add_selection<'a>(&mut self, evaluator: &mut Evaluator<'a, '_>, selection: &'a Selection) -> EvalResult {
        evaluator.walk(&selection.route, &mut |evaluator| self.add_expr(evaluator, &selection.expr))
    }

    fn add_expr<'a>(&mut self, evaluator: &mut Evaluator<'a, '_>, expr: &'a Expr) -> EvalResult {
        match (field_of(evaluator.environment.plan, expr), expr) {
            (Some((iterator, field)), _) => {
                let start = evaluator.stack.len();
                evaluator.evaluate(expr)?;
                let values = evaluator.stack.drain(start..).map(str::to_owned).collect();
                self.add(evaluator, iterator, field, values);
                Ok(())
            }
            (None, Expr::AtRelative(relative, iterator, inner)) => {
                evaluator.at_relative(*relative, *iterator, |evaluator| self.add_expr(evaluator, inner))
            }
            (None, _) => expr.operands().iter().try_for_each(|operand| self.add_expr(evaluator, operand)),
        }
    }

    fn add(&mut self, evaluator: &Evaluator, iterator: IteratorId, field: String, values: Vec<String>) {
        let record = record_name(self.names, evaluator, evaluator.environment.plan.iterators[iterator].top);
        let record = Some(record).filter(|record| self.record.as_ref() != Some(record));
        match self.found.iter_mut().find(|known| known.field == field && known.record == record) {
            Some(known) if known.values.ends_with(&values) => {}
            // A condition reads the whole field, of which the term has one value.
            Some(known) if known.values.iter().all(|value| values.contains(value)) => known.values = values,
            Some(known) => known.values.extend(values),
            None => self.found.push(SourceValue { field, values, record }),
        }
    }
}

/// If `expr` only reads from a row: the row's iterator, and the name of what it reads.
fn field_of(plan: &Plan, expr: &Expr) -> Option<(IteratorId, String)> {
    let declared = |id: FieldId| (id.iterator, format!("{} <{}>", plan.field(id).name, plan.field(id).query.text));
    let (iterator, name) = match *expr {
        Expr::Field(field) => declared(field),
        Expr::ElementField(member) => declared(plan.element_fields[member]),
        Expr::Row(iterator, property) => (iterator, format!("{}()", property.name())),
        _ => return None,
    };
    Some((iterator, plan.chain(iterator).fold(name, |name, outer| format!("{}.{name}", plan.iterators[outer].name))))
}

/// The current record of `top`, with its id if the mapping reads one.
fn record_name(names: RecordNames, evaluator: &Evaluator, top: IteratorId) -> String {
    let (environment, row) = (evaluator.environment, evaluator.cursor[top]);
    let name = names(top, environment.earlier[top] + row);
    let id = ID_FIELDS.iter().find_map(|id| {
        let mut fields = environment.plan.iterators[top].fields.iter();
        let column = fields.position(|field| field.name.eq_ignore_ascii_case(id) && field.element_depths.is_empty())?;
        environment.rows[top].field(row, column).next()
    });
    id.map_or(name.clone(), |id| format!("{name} ({id})"))
}
