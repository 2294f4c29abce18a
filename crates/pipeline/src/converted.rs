//! What `convert` made, for commands that read it.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ehri_kg_io::{Error, Result};

use crate::config::ALL;
use crate::folder::{self, Folder};
use crate::project::Project;

/// This takes no lock, so `convert` may run at the same time.
pub struct Converted {
    /// Those that were asked for.
    pub entities: Vec<ConvertedEntity>,
    /// What the project has and the graph does not: entities by name, and the extras.
    pub lacking: Vec<String>,
    /// The size of `all.ttl`, if it is as `convert` wrote it.
    pub triples: Option<u64>,
    /// `None` if the folder has no file with the extras.
    pub with_extras: Option<WithExtras>,
    /// Where the records came from, for a report.
    pub origin: String,
}

pub struct ConvertedEntity {
    pub name: String,
    /// The Turtle pages, in order.
    pub pages: Vec<PathBuf>,
    /// What `convert` has yet to do.
    pub due: Option<String>,
}

pub struct WithExtras {
    pub triples: Option<u64>,
    pub due: Option<String>,
}

impl Converted {
    /// `names` is empty for every entity. Each must have its merged file.
    pub fn open(project: &Project, root: &Path, names: &[String]) -> Result<Self> {
        let (selected, folder) = (project.select(names)?, Folder::open(root, project)?);
        let unconverted = |name: &str| {
            Error::Failed(format!("{} has no graph of {name}; run `ehri-kg convert` first", root.display()))
        };
        if !root.is_dir() {
            return Err(unconverted("anything"));
        }
        let is_built = |name: &str| folder.merged(name).is_file();
        if let Some(entity) = selected.iter().find(|entity| !is_built(&entity.name)) {
            return Err(unconverted(&entity.name));
        }
        let statuses = crate::status(project, root)?;
        let status = |name: &str| statuses.iter().find(|status| status.name == name);
        let entities = selected.iter().map(|entity| {
            let (name, pages) = (entity.name.clone(), root.join(&entity.name));
            let pages =
                folder::numbered(&pages, &name, "ttl")?.into_iter().map(|at| pages.join(format!("{name}_{at}.ttl")));
            Ok(ConvertedEntity { pages: pages.collect(), due: status(&name).and_then(|it| it.due.clone()), name })
        });
        let with_extras = project.config.merged.with_extras.as_deref().filter(|name| is_built(name));
        let lacking = project.config.entities.iter().map(|entity| entity.name.as_str()).filter(|name| !is_built(name));
        let lacks_extras = with_extras.is_none() && !project.config.extras.is_empty();
        let oldest = selected.iter().filter_map(|entity| status(&entity.name)?.age).max();
        let oldest = oldest.and_then(|age| jiff::Timestamp::try_from(SystemTime::now().checked_sub(age)?).ok());
        Ok(Self {
            entities: entities.collect::<Result<_>>()?,
            lacking: lacking.chain(lacks_extras.then_some("the extras")).map(str::to_owned).collect(),
            triples: status(&format!("{ALL}.ttl")).and_then(|status| status.triples),
            with_extras: with_extras
                .and_then(|name| status(&format!("{name}.ttl")))
                .map(|status| WithExtras { triples: status.triples, due: status.due.clone() }),
            origin: match oldest {
                _ if folder.sample().is_dir() => "built from the sample".into(),
                Some(time) => format!("built from pages downloaded on or after {}", time.strftime("%F")),
                None => "whose downloads have been removed".into(),
            },
        })
    }
}
