//! The labelled expressions of a schema and its imports, and which shapes extend which.

use std::collections::HashMap;

use ehri_kg_io::{Error, Result};
use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::schema::{items, objects_in};

/// The label of the start shape. No IRI is written so.
pub const START: &str = "START";

pub struct Declarations<'j> {
    pub shapes: IndexMap<&'j str, Declaration<'j>>,
    triple_expressions: HashMap<&'j str, &'j Value>,
}

pub struct Declaration<'j> {
    pub expression: &'j Value,
    pub is_abstract: bool,
    /// The shapes that extend it directly, by position.
    pub children: Vec<usize>,
}

/// What a shape takes over from one that it extends.
pub struct Ancestor<'j> {
    /// Its triple expression gets a share of the node's triples.
    pub shape: Option<&'j Value>,
    /// The rest of its `AND`, which the node must also meet.
    pub restrictions: Vec<&'j Value>,
}

/// A label as ShExC writes it.
pub fn written(label: &str) -> String {
    if label == START || label.starts_with("_:") { label.into() } else { format!("<{label}>") }
}

impl<'j> Declarations<'j> {
    /// Only the first schema's start counts.
    pub fn of(schemas: &'j [Value]) -> Result<Self> {
        let twice = |label: &str| Err(Error::Usage(format!("{} is defined twice", written(label))));
        let (mut shapes, mut triple_expressions) = (IndexMap::new(), HashMap::new());
        let declared = schemas.iter().flat_map(|schema| items(&schema["shapes"]));
        let declared =
            declared.map(|it| (it["id"].as_str().unwrap_or_default(), &it["shapeExpr"], it["abstract"] == true));
        let start = schemas.first().and_then(|schema| schema.get("start")).map(|start| (START, start, false));
        for (label, expression, is_abstract) in declared.chain(start) {
            if shapes.insert(label, Declaration { expression, is_abstract, children: Vec::new() }).is_some() {
                return twice(label);
            }
        }
        for object in schemas.iter().flat_map(objects_in) {
            if let (Some("EachOf" | "OneOf" | "TripleConstraint"), Some(label)) =
                (object["type"].as_str(), object["id"].as_str())
                && triple_expressions.insert(label, object).is_some()
            {
                return twice(label);
            }
        }
        let mut all = Self { shapes, triple_expressions };
        for child in 0..all.shapes.len() {
            for parent in Ancestor::of(all.shapes[child].expression).parents() {
                let parent = all.position(parent)?;
                all.shapes[parent].children.push(child);
            }
        }
        Ok(all)
    }

    pub fn position(&self, label: &str) -> Result<usize> {
        self.shapes.get_index_of(label).ok_or_else(|| Error::Usage(format!("it has no shape {}", written(label))))
    }

    pub fn triple_expression(&self, label: &str) -> Result<&'j Value> {
        let found = self.triple_expressions.get(label).copied();
        found.ok_or_else(|| Error::Usage(format!("it has no triple expression {}", written(label))))
    }

    /// All that `shape` extends, directly or not, each once.
    pub fn ancestors(&self, shape: &'j Value) -> Result<Vec<Ancestor<'j>>> {
        let (mut labels, mut ancestors) = (IndexSet::<_>::from_iter(Ancestor::of(shape).parents()), Vec::new());
        while let Some(&label) = labels.get_index(ancestors.len()) {
            let expression = self.shapes[self.position(label)?].expression;
            if expression["type"] == "ShapeOr" {
                return Err(Error::Usage(format!("{} is an OR, which cannot be extended", written(label))));
            }
            // A label that only stands for another shape is extended as that shape is.
            labels.extend(expression.as_str());
            let ancestor = Ancestor::of(expression);
            if ancestor.shape.is_some_and(|own| std::ptr::eq(own, shape)) {
                return Err(Error::Usage(format!("{} extends itself", written(label))));
            }
            labels.extend(ancestor.parents());
            ancestors.push(ancestor);
        }
        Ok(ancestors)
    }
}

impl<'j> Ancestor<'j> {
    fn of(expression: &'j Value) -> Self {
        let mut restrictions = match expression["type"].as_str() {
            Some("ShapeAnd") => items(&expression["shapeExprs"]).iter().collect(),
            Some(_) => vec![expression],
            None => Vec::new(),
        };
        let extending = restrictions.iter().position(|part| !items(&part["extends"]).is_empty());
        let main = extending.or_else(|| restrictions.iter().position(|part| part["type"] == "Shape"));
        Self { shape: main.map(|at| restrictions.remove(at)), restrictions }
    }

    fn parents(&self) -> impl Iterator<Item = &'j str> + use<'j> {
        self.shape.into_iter().flat_map(|shape| items(&shape["extends"])).filter_map(Value::as_str)
    }
}
