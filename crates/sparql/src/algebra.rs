//! Walks over a query's algebra, and what can be known of its variables without running it.

use std::collections::BTreeSet;

use oxrdf::Variable;
use spargebra::algebra::{AggregateExpression, Expression, GraphPattern, OrderExpression, QueryDataset};
use spargebra::term::{NamedNodePattern, TermPattern, TriplePattern};

pub type Variables = BTreeSet<Variable>;

/// What a walk comes to.
pub enum Part<'a> {
    Pattern(&'a mut GraphPattern),
    Expression(&'a mut Expression),
    Term(&'a mut TermPattern),
    Variable(&'a mut Variable),
}

impl<'a> Part<'a> {
    /// The parts that this one is directly made of.
    pub fn children(self) -> Vec<Self> {
        match self {
            Self::Pattern(pattern) => parts_of_pattern(pattern),
            Self::Expression(expression) => parts_of_expression(expression),
            Self::Term(TermPattern::Variable(variable)) => vec![Self::Variable(variable)],
            Self::Term(_) | Self::Variable(_) => Vec::new(),
        }
    }

    /// Visits this part, and then the parts of what it has become.
    pub fn walk(mut self, visit: &mut dyn FnMut(&mut Part)) {
        visit(&mut self);
        self.children().into_iter().for_each(|child| child.walk(visit));
    }

    /// Each variable as often as it occurs, also where it is only tested or is hidden in a subquery.
    pub fn occurrences(self) -> Vec<Variable> {
        let mut found = Vec::new();
        self.walk(&mut |part| {
            if let Part::Variable(variable) = part {
                found.push(variable.clone());
            }
        });
        found
    }

    pub fn variables(self) -> Variables {
        self.occurrences().into_iter().collect()
    }
}

fn name(pattern: &mut NamedNodePattern) -> Option<Part<'_>> {
    if let NamedNodePattern::Variable(variable) = pattern { Some(Part::Variable(variable)) } else { None }
}

pub fn parts_of_triple(
    TriplePattern { subject, predicate, object }: &mut TriplePattern,
) -> impl Iterator<Item = Part<'_>> {
    [Some(Part::Term(subject)), name(predicate), Some(Part::Term(object))].into_iter().flatten()
}

fn parts_of_pattern(pattern: &mut GraphPattern) -> Vec<Part<'_>> {
    use GraphPattern::*;
    use Part::{Expression, Pattern, Term, Variable};
    match pattern {
        Bgp { patterns } => patterns.iter_mut().flat_map(parts_of_triple).collect(),
        Path { subject, object, .. } => vec![Term(subject), Term(object)],
        Join { left, right } | Lateral { left, right } | Union { left, right } | Minus { left, right } => {
            vec![Pattern(left), Pattern(right)]
        }
        LeftJoin { left, right, expression } => {
            [Pattern(left), Pattern(right)].into_iter().chain(expression.as_mut().map(Expression)).collect()
        }
        Filter { expr, inner } => vec![Pattern(inner), Expression(expr)],
        Extend { inner, variable, expression } => vec![Pattern(inner), Variable(variable), Expression(expression)],
        Graph { name: graph, inner } => name(graph).into_iter().chain([Pattern(inner)]).collect(),
        Values { variables, .. } => variables.iter_mut().map(Variable).collect(),
        OrderBy { inner, expression } => {
            let keys =
                expression.iter_mut().map(|(OrderExpression::Asc(key) | OrderExpression::Desc(key))| Expression(key));
            std::iter::once(Pattern(inner)).chain(keys).collect()
        }
        Project { inner, variables } => {
            std::iter::once(Pattern(inner)).chain(variables.iter_mut().map(Variable)).collect()
        }
        Distinct { inner } | Reduced { inner } | Slice { inner, .. } | Service { inner, .. } => vec![Pattern(inner)],
        Group { inner, variables, aggregates } => {
            let mut parts: Vec<_> = std::iter::once(Pattern(inner)).chain(variables.iter_mut().map(Variable)).collect();
            for (variable, aggregate) in aggregates {
                parts.push(Variable(variable));
                if let AggregateExpression::FunctionCall { expr, .. } = aggregate {
                    parts.push(Expression(expr));
                }
            }
            parts
        }
    }
}

fn parts_of_expression(expression: &mut Expression) -> Vec<Part<'_>> {
    use Expression::*;
    let operands: Vec<&mut Expression> = match expression {
        Variable(variable) | Bound(variable) => return vec![Part::Variable(variable)],
        Exists(pattern) => return vec![Part::Pattern(pattern)],
        NamedNode(_) | Literal(_) => Vec::new(),
        Or(left, right)
        | And(left, right)
        | Equal(left, right)
        | SameTerm(left, right)
        | Greater(left, right)
        | GreaterOrEqual(left, right)
        | Less(left, right)
        | LessOrEqual(left, right)
        | Add(left, right)
        | Subtract(left, right)
        | Multiply(left, right)
        | Divide(left, right) => vec![left, right],
        UnaryPlus(inner) | UnaryMinus(inner) | Not(inner) => vec![inner],
        If(test, then, otherwise) => vec![test, then, otherwise],
        In(item, list) => std::iter::once(&mut **item).chain(list).collect(),
        Coalesce(list) | FunctionCall(_, list) => list.iter_mut().collect(),
    };
    operands.into_iter().map(Part::Expression).collect()
}

pub fn parts_of_query(query: &mut spargebra::Query) -> (&mut GraphPattern, &mut Option<QueryDataset>) {
    use spargebra::Query::{Ask, Construct, Describe, Select};
    let (Select { pattern, dataset, .. }
    | Ask { pattern, dataset, .. }
    | Construct { pattern, dataset, .. }
    | Describe { pattern, dataset, .. }) = query;
    (pattern, dataset)
}

/// Those of the outermost `SELECT`.
pub fn selected_variables(pattern: &mut GraphPattern) -> Option<&mut Vec<Variable>> {
    use GraphPattern::{Distinct, Project, Reduced, Slice};
    match pattern {
        Distinct { inner } | Reduced { inner } | Slice { inner, .. } => selected_variables(inner),
        Project { variables, .. } => Some(variables),
        _ => None,
    }
}

pub fn variable_of(term: &TermPattern) -> Option<&Variable> {
    if let TermPattern::Variable(variable) = term { Some(variable) } else { None }
}

/// The variable, if any, at the subject, the predicate and the object.
pub fn variables_of(triple: &TriplePattern) -> [Option<&Variable>; 3] {
    let predicate = if let NamedNodePattern::Variable(variable) = &triple.predicate { Some(variable) } else { None };
    [variable_of(&triple.subject), predicate, variable_of(&triple.object)]
}

/// The variables that every solution binds. It may leave some out.
pub fn always_bound(pattern: &GraphPattern) -> Variables {
    use GraphPattern::*;
    let among = |inner, variables: &[Variable]| {
        always_bound(inner).into_iter().filter(|variable| variables.contains(variable)).collect()
    };
    match pattern {
        Bgp { patterns } => patterns.iter().flat_map(variables_of).flatten().cloned().collect(),
        Path { subject, object, .. } => [subject, object].into_iter().filter_map(variable_of).cloned().collect(),
        Join { left, right } | Lateral { left, right } => {
            let mut both = always_bound(left);
            both.extend(always_bound(right));
            both
        }
        Union { left, right } => &always_bound(left) & &always_bound(right),
        LeftJoin { left: inner, .. }
        | Minus { left: inner, .. }
        | Filter { inner, .. }
        | Extend { inner, .. }
        | Graph { inner, .. }
        | OrderBy { inner, .. }
        | Distinct { inner }
        | Reduced { inner }
        | Slice { inner, .. } => always_bound(inner),
        Project { inner, variables } | Group { inner, variables, .. } => among(inner, variables),
        Values { variables, bindings } => {
            let filled = variables.iter().enumerate().filter(|(at, _)| bindings.iter().all(|row| row[*at].is_some()));
            filled.map(|(_, variable)| variable.clone()).collect()
        }
        Service { .. } => Variables::new(),
    }
}

/// Whether running `pattern` once for each solution that may bind `outer` gives the same as joining it with those
/// solutions. It does not if a test or an `OPTIONAL` could see a value that it should not.
pub fn takes_bindings(pattern: &mut GraphPattern, outer: &Variables) -> bool {
    use GraphPattern::*;
    let sees_only_its_own = |part: Part, own: &GraphPattern| (&part.variables() & outer).is_subset(&always_bound(own));
    match pattern {
        Bgp { .. } | Path { .. } | Values { .. } => true,
        Join { left, right } | Union { left, right } => takes_bindings(left, outer) && takes_bindings(right, outer),
        Graph { inner, .. } => takes_bindings(inner, outer),
        Filter { expr, inner } => sees_only_its_own(Part::Expression(expr), inner) && takes_bindings(inner, outer),
        Extend { inner, variable, expression } => {
            !outer.contains(variable)
                && sees_only_its_own(Part::Expression(expression), inner)
                && takes_bindings(inner, outer)
        }
        LeftJoin { left, right, expression } => {
            expression.iter_mut().all(|test| sees_only_its_own(Part::Expression(test), left))
                && sees_only_its_own(Part::Pattern(right), left)
                && takes_bindings(left, outer)
                && takes_bindings(right, outer)
        }
        _ => false,
    }
}

/// No query can write a name with `-`, so this clashes with none.
pub fn hidden_variable(purpose: &str, number: usize) -> Variable {
    Variable::new_unchecked(format!("{purpose}-{number}"))
}
