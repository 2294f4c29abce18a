//! Finds the SPARQL that applies to a shape: its `sh:sparql`, and the
//! [constraint components](https://www.w3.org/TR/shacl/#sparql-constraint-components) whose parameters it has.

use ehri_kg_graph::Id;
use ehri_kg_io::{Error, Result};
use oxrdf::Variable;

use super::compile::Shape;
use super::document::Document;
use crate::SH;

const RESERVED: [&str; 6] = ["this", "shapesGraph", "currentShape", "path", "PATH", "value"];
const VALIDATORS: [&str; 3] = ["nodeValidator", "propertyValidator", "validator"];

pub struct Component {
    node: Id,
    parameters: Vec<Parameter>,
}

struct Parameter {
    predicate: Id,
    variable: Variable,
    is_optional: bool,
}

/// One use of a query by one shape. The ids are those of the shapes graph.
pub struct Use {
    /// What has the `sh:select` or `sh:ask`.
    pub executable: Id,
    /// `None` for `sh:sparql`.
    pub component: Option<Id>,
    /// Each parameter, with its value unless it is optional and has none.
    pub arguments: Vec<(Variable, Option<Id>)>,
}

impl Component {
    /// Those of SHACL's own namespace are built in.
    pub fn all(document: &Document) -> Result<Vec<Self>> {
        let declared = document.instances(&format!("{SH}ConstraintComponent"));
        let mut owners = document.pairs(&format!("{SH}parameter")).iter().map(|[owner, _]| *owner);
        let has_validator = |node: Id| VALIDATORS.iter().any(|name| document.value(node, name).is_some());
        if let Some(untyped) = owners.find(|owner| has_validator(*owner) && !declared.contains(owner)) {
            let name = document.enclosing_shape(untyped);
            return Err(Error::Usage(format!("{name} has a validator, and lacks the class sh:ConstraintComponent")));
        }
        declared
            .into_iter()
            .filter(|node| document.local_name(*node).is_none())
            .map(|node| Self::read(document, node))
            .collect()
    }

    fn read(document: &Document, node: Id) -> Result<Self> {
        let mut parameters = Vec::<Parameter>::new();
        for declaration in document.values(node, "parameter") {
            let Some(predicate) = document.value(declaration, "path") else { continue };
            let name = document.graph.text(predicate).rsplit(['#', '/', ':']).next().unwrap_or_default();
            let is_free = !RESERVED.contains(&name) && parameters.iter().all(|known| known.variable.as_str() != name);
            let variable = Variable::new(name).ok().filter(|_| is_free).ok_or_else(|| {
                Error::Usage(format!("a parameter of {} cannot have the name `{name}`", document.show(node)))
            })?;
            parameters.push(Parameter { predicate, variable, is_optional: document.is_true(declaration, "optional") });
        }
        Ok(Self { node, parameters })
    }

    fn uses(&self, document: &Document, shape: &Shape) -> Result<Vec<Use>> {
        let values = |parameter: &Parameter| document.graph.objects(shape.node, parameter.predicate);
        let mut required = self.parameters.iter().filter(|parameter| !parameter.is_optional).peekable();
        if required.peek().is_none() || required.any(|parameter| values(parameter).len() == 0) {
            return Ok(Vec::new());
        }
        let [for_nodes, for_properties, general] = VALIDATORS.map(|name| document.value(self.node, name));
        let Some(executable) = if shape.path.is_some() { for_properties } else { for_nodes }.or(general) else {
            // The specification lets a component apply to one kind of shape only.
            return match for_nodes.or(for_properties) {
                Some(_) => Ok(Vec::new()),
                None => Err(Error::Usage(format!("{} has no validator", document.show(self.node)))),
            };
        };
        let with = |arguments| Use { executable, component: Some(self.node), arguments };
        if let [only] = &self.parameters[..] {
            return Ok(values(only).map(|value| with(vec![(only.variable.clone(), Some(value))])).collect());
        }
        if let Some(repeated) = self.parameters.iter().find(|parameter| values(parameter).len() > 1) {
            return Err(Error::Usage(format!("{} has more than one value", document.show(repeated.predicate))));
        }
        Ok(vec![with(self.parameters.iter().map(|it| (it.variable.clone(), values(it).next())).collect())])
    }
}

pub fn uses(document: &Document, components: &[Component], shape: &Shape) -> Result<Vec<Use>> {
    let active = document.values(shape.node, "sparql").into_iter().filter(|it| !document.is_true(*it, "deactivated"));
    let mut uses: Vec<_> =
        active.map(|executable| Use { executable, component: None, arguments: Vec::new() }).collect();
    for component in components {
        uses.extend(component.uses(document, shape)?);
    }
    Ok(uses)
}
