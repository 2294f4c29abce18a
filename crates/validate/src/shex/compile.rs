//! Turns a schema in ShExJ into expressions about the ids of one data graph.

use std::collections::{BTreeSet, HashMap};

use ehri_kg_graph::Id;
use ehri_kg_io::{Error, Result};
use serde_json::Value;

use super::declarations::{Declarations, written};
use super::node_constraint::NodeConstraint;
use super::schema::items;
use super::triple_expression::{Form, Interval, TripleExpression, UNBOUNDED};
use crate::strata::{Reference, Sign, Strata};
use crate::terms::Terms;

/// Limits for one shape, once the triple expressions that it includes with `&` are written out.
const MAX_PARTS: usize = 10_000;
const MAX_DEPTH: usize = 100;

/// Expressions refer to each other by their positions. The first are the declarations, in their order.
pub struct Program {
    pub expressions: Vec<Expression>,
    pub strata: Strata,
}

pub enum Expression {
    Node(NodeConstraint),
    Shape(Shape),
    /// A declaration holds if its own expression does, or that of a shape which extends it. An abstract one has none.
    Declared {
        own: Option<usize>,
        children: Vec<usize>,
    },
    All(Vec<usize>),
    Any(Vec<usize>),
    Not(usize),
}

pub struct Shape {
    /// No two have an arc in common, so each is matched alone.
    pub groups: Vec<Group>,
    /// If the shape is closed, the predicates that it allows.
    pub allowed: Option<BTreeSet<Id>>,
    /// What the node must also meet because of the shapes that this one extends.
    pub restrictions: Vec<usize>,
}

pub struct Group {
    pub arcs: Vec<ArcConstraints>,
    pub expression: TripleExpression,
    /// For each triple constraint, how many triples it can take.
    pub bounds: Vec<Interval>,
}

/// A predicate with its direction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Arc {
    pub predicate: Id,
    pub is_inverse: bool,
}

pub struct ArcConstraints {
    pub arc: Arc,
    /// Whether a triple that fits none of the constraints is allowed.
    pub is_extra: bool,
    /// The position of each in the group, and the expression for its values unless any will do.
    pub constraints: Vec<(usize, Option<usize>)>,
}

struct Compiler<'a, 'j, 'g> {
    declarations: &'a Declarations<'j>,
    terms: &'a mut Terms<'g>,
    /// The expressions that follow the declarations, each with the declaration that it was met in.
    inline: Vec<(&'j Value, usize)>,
    /// Their positions by their addresses, so that an expression which includes itself has an end.
    positions: HashMap<*const Value, usize>,
    references: Vec<Reference>,
    current: usize,
}

pub fn compile(declarations: &Declarations, terms: &mut Terms) -> Result<Program> {
    let (inline, positions, references) = Default::default();
    let mut compiler = Compiler { declarations, terms, inline, positions, references, current: 0 };
    let mut expressions = Vec::new();
    for declaration in declarations.shapes.values() {
        compiler.current = expressions.len();
        let own = compiler.refer(declaration.expression, Sign::Positive).map_err(|cause| compiler.place(cause))?;
        let (from, children) = (compiler.current, declaration.children.clone());
        compiler.references.extend(children.iter().map(|&to| Reference { from, to, sign: Sign::Positive }));
        expressions.push(Expression::Declared { own: (!declaration.is_abstract).then_some(own), children });
    }
    while let Some(&(json, _)) = compiler.inline.get(expressions.len() - declarations.shapes.len()) {
        compiler.current = expressions.len();
        expressions.push(compiler.expression(json).map_err(|cause| compiler.place(cause))?);
    }
    let strata = Strata::new(expressions.len(), &compiler.references, |at| compiler.label(at))?;
    Ok(Program { expressions, strata })
}

impl<'j> Compiler<'_, 'j, '_> {
    fn declaration_of(&self, expression: usize) -> usize {
        expression.checked_sub(self.declarations.shapes.len()).map_or(expression, |at| self.inline[at].1)
    }

    fn label(&self, expression: usize) -> String {
        written(self.declarations.shapes.keys()[self.declaration_of(expression)])
    }

    fn place(&self, cause: Error) -> Error {
        Error::Usage(format!("{cause} (in {})", self.label(self.current)))
    }

    fn refer(&mut self, json: &'j Value, sign: Sign) -> Result<usize> {
        let (next, declaration) =
            (self.declarations.shapes.len() + self.inline.len(), self.declaration_of(self.current));
        let to = match json.as_str() {
            Some(label) => self.declarations.position(label)?,
            None => *self.positions.entry(json).or_insert_with(|| {
                self.inline.push((json, declaration));
                next
            }),
        };
        self.references.push(Reference { from: self.current, to, sign });
        Ok(to)
    }

    fn refer_to_all(&mut self, all: impl IntoIterator<Item = &'j Value>) -> Result<Vec<usize>> {
        all.into_iter().map(|json| self.refer(json, Sign::Positive)).collect()
    }

    fn expression(&mut self, json: &'j Value) -> Result<Expression> {
        let inner = &json["shapeExpr"];
        Ok(match json["type"].as_str().unwrap_or_default() {
            "NodeConstraint" => Expression::Node(NodeConstraint::new(json, self.terms)?),
            "Shape" => Expression::Shape(self.shape(json)?),
            "ShapeAnd" => Expression::All(self.refer_to_all(items(&json["shapeExprs"]))?),
            "ShapeOr" => Expression::Any(self.refer_to_all(items(&json["shapeExprs"]))?),
            "ShapeNot" if inner["type"] == "ShapeNot" => Expression::All(self.refer_to_all([&inner["shapeExpr"]])?),
            "ShapeNot" => Expression::Not(self.refer(inner, Sign::Negative)?),
            other => return Err(Error::Usage(format!("an expression of the type `{other}` cannot be checked"))),
        })
    }

    fn shape(&mut self, json: &'j Value) -> Result<Shape> {
        let ancestors = self.declarations.ancestors(json)?;
        let shapes = ancestors.iter().filter_map(|ancestor| ancestor.shape).chain([json]);
        let parts = self.parts(shapes)?;
        let extra: BTreeSet<_> =
            items(&json["extra"]).iter().filter_map(Value::as_str).map(|iri| self.terms.iri(iri)).collect();
        let outgoing = parts.iter().flat_map(|part| &part.arcs).filter(|arc| !arc.is_inverse).map(|arc| arc.predicate);
        let allowed = (json["closed"] == true).then(|| outgoing.chain(extra.iter().copied()).collect());
        let restrictions: Vec<_> = ancestors.into_iter().flat_map(|ancestor| ancestor.restrictions).collect();
        self.refuse_shared_restrictions(json, &restrictions)?;
        let groups =
            independent_groups(parts).into_iter().map(|parts| self.group(parts, &extra)).collect::<Result<_>>()?;
        Ok(Shape { groups, allowed, restrictions: self.refer_to_all(restrictions)? })
    }

    /// An ancestor's restrictions are meant for its own share of the triples, and are checked here on all of them.
    /// That is the same unless they would see triples that `shape` takes for itself.
    fn refuse_shared_restrictions(&mut self, shape: &'j Value, restrictions: &[&'j Value]) -> Result<()> {
        let own: BTreeSet<_> = self.parts([shape])?.into_iter().flat_map(|part| part.arcs).collect();
        let (mut pending, mut seen) = (restrictions.to_vec(), BTreeSet::new());
        while let Some(json) = pending.pop().filter(|_| !own.is_empty()) {
            if let Some(label) = json.as_str().filter(|label| seen.insert(*label)) {
                pending.push(self.declarations.shapes[self.declarations.position(label)?].expression);
            }
            pending.extend(
                ["shapeExprs", "extends"].iter().flat_map(|key| items(&json[key])).chain(json.get("shapeExpr")),
            );
            if json["closed"] == true
                || self.parts([json])?.iter().flat_map(|part| &part.arcs).any(|arc| own.contains(arc))
            {
                return Err(Error::usage(
                    "EXTENDS cannot be checked where the extended shape has an AND that is CLOSED or limits a property of the extension",
                ));
            }
        }
        Ok(())
    }

    /// The triple expressions that must each match once.
    fn parts(&mut self, shapes: impl IntoIterator<Item = &'j Value>) -> Result<Vec<Part<'j>>> {
        let (mut parts, mut size) = (Vec::new(), 0);
        for json in shapes.into_iter().filter_map(|shape| shape.get("expression")) {
            parts.push(self.part(json, 0, &mut size)?);
        }
        let mut flat = Vec::new();
        while let Some(part) = parts.pop() {
            match part.json["type"] == "EachOf" && part.times == Interval::ONCE {
                true => parts.extend(part.parts),
                false => flat.push(part),
            }
        }
        Ok(flat)
    }

    fn part(&mut self, json: &'j Value, depth: usize, size: &mut usize) -> Result<Part<'j>> {
        *size += 1;
        if depth > MAX_DEPTH || *size > MAX_PARTS {
            return Err(Error::Usage(format!(
                "a triple expression includes itself, or is past the limit of {MAX_PARTS} parts or {MAX_DEPTH} levels"
            )));
        }
        if let Some(label) = json.as_str() {
            return self.part(self.declarations.triple_expression(label)?, depth + 1, size);
        }
        let [min, max] = ["min", "max"].map(|end| json[end].as_i64().unwrap_or(1));
        if min < 0 || max < min && max != -1 {
            return Err(Error::Usage(format!("{{{min},{max}}} is no cardinality")));
        }
        let times = Interval { min: min as usize, max: usize::try_from(max).unwrap_or(UNBOUNDED) };
        let parts = items(&json["expressions"]).iter().map(|part| self.part(part, depth + 1, size));
        let parts = parts.collect::<Result<Vec<_>>>()?;
        let own = json["predicate"]
            .as_str()
            .map(|iri| Arc { predicate: self.terms.iri(iri), is_inverse: json["inverse"] == true });
        let arcs = parts.iter().flat_map(|part| part.arcs.iter().copied()).chain(own).collect();
        Ok(Part { json, times, parts, arcs })
    }

    fn group(&mut self, parts: Vec<Part<'j>>, extra: &BTreeSet<Id>) -> Result<Group> {
        // A triple that fits an EXTRA predicate must be matched, so with an upper limit it can do harm by fitting.
        let has_no_limit =
            parts.iter().all(|part| part.json["type"] == "TripleConstraint" && part.times.max == UNBOUNDED);
        let mut constraints = Vec::new();
        let mut parts: Vec<_> = parts.iter().map(|part| part.expression(&mut constraints)).collect();
        let expression = match parts.len() {
            1 => parts.remove(0),
            _ => TripleExpression { form: Form::EachOf(parts), times: Interval::ONCE },
        };
        let mut constraints: Vec<_> = constraints.into_iter().enumerate().collect();
        constraints.sort_by_key(|(_, (arc, _))| *arc);
        let arcs = constraints.chunk_by(|(_, one), (_, other)| one.0 == other.0).map(|same| {
            let (_, (arc, _)) = same[0];
            let is_extra = !arc.is_inverse && extra.contains(&arc.predicate);
            let sign = if is_extra && !has_no_limit { Sign::Negative } else { Sign::Positive };
            let constraints =
                same.iter().map(|(at, (_, values))| Ok((*at, values.map(|it| self.refer(it, sign)).transpose()?)));
            Ok(ArcConstraints { arc, is_extra, constraints: constraints.collect::<Result<_>>()? })
        });
        Ok(Group { arcs: arcs.collect::<Result<_>>()?, bounds: expression.bounds(), expression })
    }
}

/// A triple expression with its inclusions written out.
struct Part<'j> {
    json: &'j Value,
    times: Interval,
    parts: Vec<Part<'j>>,
    /// Those of all its triple constraints.
    arcs: Vec<Arc>,
}

impl<'j> Part<'j> {
    /// Adds the arc and the value expression of each triple constraint to `constraints`.
    fn expression(&self, constraints: &mut Vec<(Arc, Option<&'j Value>)>) -> TripleExpression {
        let parts = self.parts.iter().map(|part| part.expression(constraints)).collect();
        let form = match (self.json["type"].as_str(), &self.arcs[..]) {
            (Some("TripleConstraint"), &[arc]) => {
                constraints.push((arc, self.json.get("valueExpr")));
                Form::Constraint(constraints.len() - 1)
            }
            (Some("OneOf"), _) => Form::OneOf(parts),
            _ => Form::EachOf(parts),
        };
        TripleExpression { form, times: self.times }
    }
}

/// Puts together the parts that have an arc in common, directly or through others.
fn independent_groups(parts: Vec<Part>) -> Vec<Vec<Part>> {
    let mut groups: Vec<(BTreeSet<Arc>, Vec<Part>)> = Vec::new();
    for part in parts {
        let (mut arcs, mut members) = (BTreeSet::from_iter(part.arcs.iter().copied()), Vec::new());
        for (more, others) in groups.extract_if(.., |(known, _)| part.arcs.iter().any(|arc| known.contains(arc))) {
            arcs.extend(more);
            members.extend(others);
        }
        members.push(part);
        groups.push((arcs, members));
    }
    groups.into_iter().map(|(_, members)| members).collect()
}
