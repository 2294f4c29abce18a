//! Adjusts a parsed query, without changing what it means, so that spareval gives a better answer.
//!
//! - The rows are the same, in the same order, on every run. spareval orders the arms of a `UNION` by their hash, and
//!   blank nodes, aggregates and sort keys get random names. So each of those gets a fixed name here.
//! - `STR(?x)` and `DATATYPE(?x)` give those of the literal as it is written, and `MIN`, `MAX` and `SAMPLE` give it whole.
//! - `REGEX` and `REPLACE` are those of `patterns`.
//! - A path such as `!:p` gives each pair of nodes once. spareval would do so only when it is given both.
//! - `ORDER BY` has a total order. spareval's own has circles, such as 9 < 10 < "5" < 9, on which sorting may panic.

use std::mem;

use foldhash::HashMap;
use oxrdf::{Literal, Variable};
use spargebra::algebra::{
    AggregateExpression, AggregateFunction, Expression, Function, GraphPattern, OrderExpression, PropertyPathExpression,
};
use spargebra::term::TermPattern;

use crate::algebra::{Part, always_bound, hidden_variable};
use crate::choosing::replace_aggregate;
use crate::functions::{DATATYPE, SORT_CLASS, STR};
use crate::patterns::{REGEX, REPLACE};

/// The parser names a variable of its own with a random number of 128 bits, in hexadecimal.
const SHORTEST_RANDOM_NAME: usize = 24;

pub fn normalise(pattern: &mut GraphPattern) {
    Normaliser::default().part(Part::Pattern(pattern));
}

#[derive(Default)]
struct Normaliser {
    names: HashMap<String, Variable>,
    sort_keys: usize,
}

impl Normaliser {
    fn part(&mut self, mut part: Part) {
        match &mut part {
            // Another server reads this.
            Part::Pattern(GraphPattern::Service { .. }) => return,
            Part::Pattern(GraphPattern::OrderBy { inner, expression }) => self.order(inner, expression),
            Part::Expression(expression) => replace_function(expression),
            // spareval removes repeats from alternatives.
            Part::Pattern(GraphPattern::Path {
                path: path @ PropertyPathExpression::NegatedPropertySet(_), ..
            }) => {
                *path = PropertyPathExpression::Alternative(path.clone().into(), path.clone().into());
            }
            Part::Pattern(GraphPattern::Group { inner, aggregates, .. }) => adjust_aggregates(inner, aggregates),
            Part::Term(term) if matches!(term, TermPattern::BlankNode(_)) => {
                **term = self.fixed_name(term.to_string()).into()
            }
            Part::Variable(variable) if is_random(variable) => **variable = self.fixed_name(variable.to_string()),
            _ => {}
        }
        part.children().into_iter().for_each(|child| self.part(child));
    }

    fn fixed_name(&mut self, name: String) -> Variable {
        let number = self.names.len();
        self.names.entry(name).or_insert_with(|| hidden_variable("hidden", number)).clone()
    }

    fn order(&mut self, sorted: &mut GraphPattern, keys: &mut Vec<OrderExpression>) {
        for key in mem::take(keys) {
            let (key, direction): (_, fn(_) -> _) = match key {
                OrderExpression::Asc(key) => (key, OrderExpression::Asc),
                OrderExpression::Desc(key) => (key, OrderExpression::Desc),
            };
            let key = self.bind(key, sorted);
            let class = self
                .bind(Expression::FunctionCall(Function::Custom(SORT_CLASS.into_owned()), vec![key.clone()]), sorted);
            keys.extend([class, key].map(direction));
        }
    }

    /// A variable that has the value of `expression` in each row of `pattern`.
    fn bind(&mut self, expression: Expression, pattern: &mut GraphPattern) -> Expression {
        if matches!(expression, Expression::Variable(_)) {
            return expression;
        }
        self.sort_keys += 1;
        let variable = hidden_variable("sort", self.sort_keys);
        *pattern = GraphPattern::Extend { inner: Box::new(mem::take(pattern)), variable: variable.clone(), expression };
        variable.into()
    }
}

fn replace_function(expression: &mut Expression) {
    let Expression::FunctionCall(function, arguments) = expression else { return };
    match (&*function, &arguments[..]) {
        (Function::Str, [Expression::Variable(_)]) => *function = Function::Custom(STR.into_owned()),
        (Function::Datatype, [Expression::Variable(_)]) => *function = Function::Custom(DATATYPE.into_owned()),
        (Function::Regex, _) => *function = Function::Custom(REGEX.into_owned()),
        (Function::Replace, _) => *function = Function::Custom(REPLACE.into_owned()),
        (Function::Str, [Expression::Literal(literal)]) => *expression = Literal::from(literal.value()).into(),
        (Function::Datatype, [Expression::Literal(literal)]) => *expression = literal.datatype().into_owned().into(),
        _ => {}
    }
}

fn is_random(variable: &Variable) -> bool {
    variable.as_str().len() >= SHORTEST_RANDOM_NAME && variable.as_str().bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// `COUNT(?x)` becomes `COUNT(*)` where `?x` is in every row, since the values of `?x` are then not needed.
fn adjust_aggregates(rows: &GraphPattern, aggregates: &mut [(Variable, AggregateExpression)]) {
    let bound = always_bound(rows);
    for (_, aggregate) in aggregates {
        if let AggregateExpression::FunctionCall { name: AggregateFunction::Count, expr, distinct: false } = aggregate
            && matches!(expr, Expression::Variable(variable) if bound.contains(variable))
        {
            *aggregate = AggregateExpression::CountSolutions { distinct: false };
        }
        if let AggregateExpression::FunctionCall { name, expr, .. } = aggregate {
            replace_aggregate(name, expr);
        }
    }
}
