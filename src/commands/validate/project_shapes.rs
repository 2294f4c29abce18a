//! Which of a project's files of shapes a run uses.

use ehri_kg_io::{Error, Result};
use ehri_kg_pipeline::{Converted, Project};
use ehri_kg_validate::Shapes;

use super::{Only, Validate};

/// The shapes for links between entities, and those for links to the extras. A project need not have them.
const ALL: &str = "all";
const WITH_EXTRAS: &str = "allWithExtras";

pub struct Selection {
    pub sets: Vec<ShapeSet>,
    pub warnings: Vec<String>,
}

/// The files that share a name.
pub struct ShapeSet {
    pub name: String,
    pub owner: Owner,
    pub shapes: Vec<Shapes>,
}

pub enum Owner {
    Entity,
    /// With the size of its merged file, if that is known.
    Graph {
        triples: Option<u64>,
    },
}

/// The SHACL shapes, the ShEx schema and the shape map.
pub fn paths(name: &str) -> [String; 3] {
    ["shacl.ttl", "shex", "shapemap"].map(|extension| format!("shapes/{name}.{extension}"))
}

impl Selection {
    pub fn new(project: &Project, converted: &Converted, arguments: &Validate) -> Result<Self> {
        let languages =
            [Only::Shacl, Only::Shex].into_iter().filter(|it| arguments.only.is_none_or(|only| only == *it));
        let (mut sets, mut warnings) = (Vec::new(), Vec::new());
        let outdated =
            |name: &str, due: &Option<String>| due.as_ref().map(|due| format!("{name} is not up to date: {due}"));
        for entity in &converted.entities {
            require_files(project, &entity.name, arguments)?;
            let shapes =
                languages.clone().map(|language| read(project, &entity.name, language)).collect::<Result<_>>()?;
            sets.push(ShapeSet { name: entity.name.clone(), owner: Owner::Entity, shapes });
            warnings.extend(outdated(&entity.name, &entity.due));
        }
        let extras = converted.with_extras.as_ref();
        for (name, triples) in [(ALL, Some(converted.triples)), (WITH_EXTRAS, extras.map(|extras| extras.triples))] {
            let is_there = |language: &Only| arguments.all && paths_in(name, *language).any(|path| project.has(&path));
            let shapes = languages.clone().filter(is_there).map(|language| read(project, name, language));
            match (shapes.collect::<Result<Vec<_>>>()?, triples) {
                (shapes, _) if shapes.is_empty() => {}
                (shapes, Some(triples)) => {
                    sets.push(ShapeSet { name: name.into(), owner: Owner::Graph { triples }, shapes })
                }
                (_, None) => warnings.push(format!(
                    "the graph was built without its extras, so the links to them (shapes/{name}.*) are not checked"
                )),
            }
        }
        // An entity that is out of date makes this file so too, and has been named already.
        if warnings.is_empty() && sets.iter().any(|set| set.name == WITH_EXTRAS) {
            warnings.extend(extras.and_then(|extras| outdated("the file with the extras", &extras.due)));
        }
        Ok(Self { sets, warnings })
    }
}

/// A warning for a run with violations, since a link to what the graph lacks looks like one that leads nowhere.
pub fn incompleteness(converted: &Converted) -> Option<String> {
    (!converted.lacking.is_empty()).then(|| {
        let lacking = converted.lacking.join(", ");
        format!("there is no graph of {lacking}, so a shape that follows a link to those finds nothing there")
    })
}

fn paths_in(name: &str, language: Only) -> impl Iterator<Item = String> {
    let positions = if language == Only::Shacl { 0..1 } else { 1..3 };
    paths(name).into_iter().take(positions.end).skip(positions.start)
}

fn read(project: &Project, name: &str, language: Only) -> Result<Shapes> {
    let [shacl, shex, shape_map] = paths(name);
    let rebased = &|import| project.rebased(import);
    match language {
        Only::Shacl => Shapes::shacl(&project.read(&shacl)?, rebased),
        Only::Shex => Shapes::shex(&project.read(&shex)?, &project.read(&shape_map)?, rebased),
    }
}

/// The error has the commands that derive the missing files from the entity's template.
fn require_files(project: &Project, entity: &str, arguments: &Validate) -> Result<()> {
    let exports =
        [(Only::Shacl, "shacl"), (Only::Shex, "shex"), (Only::Shex, "shape-map")].into_iter().zip(paths(entity));
    let missing = exports
        .filter(|((language, _), path)| arguments.only.is_none_or(|only| only == *language) && !project.has(path));
    let commands =
        missing.map(|((_, format), path)| format!("\n    ehri-kg export {format} --entity {entity} -o {path}"));
    match String::from_iter(commands).as_str() {
        "" => Ok(()),
        commands => Err(Error::Usage(format!(
            "{entity} lacks shapes; to derive them from its template, run this in the project's folder, which needs a folder named shapes:{commands}"
        ))),
    }
}
