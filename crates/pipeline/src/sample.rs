//! Keeps the built-in sample and real downloads apart.

use std::fs;

use crate::clean::Cleaning;
use crate::config::Config;
use crate::error::{AtPath, Error, Result};
use crate::folder::{self, Folder};
use crate::project::Bundle;

/// Lays the sample out inside the state folder, and drops from `config` what the sample has no data for.
pub fn install(folder: &mut Folder, config: &mut Config, sample: Bundle) -> Result<()> {
    if !folder.sample().is_dir() {
        for entity in &config.entities {
            let has_pages = !folder::numbered(&folder.root.join(&entity.name), &entity.name, "json")?.is_empty();
            if has_pages || folder.entity_state(&entity.name).exists() {
                return Err(Error::Usage(format!(
                    "{} holds real downloads; give the sample a folder of its own with --dir",
                    folder.root.display()
                )));
            }
        }
    }
    folder.inputs = folder.sample();
    for (name, text) in sample {
        let path = folder.inputs.join(name);
        if !fs::read(&path).is_ok_and(|bytes| bytes == text.as_bytes()) {
            folder::write(&path, text.as_bytes())?;
        }
    }
    config.entities.retain(|entity| folder.inputs.join(&entity.name).is_dir());
    config.extras.retain(|extra| extra.file.is_some() || folder.inputs.join(extra.name()).is_file());
    Ok(())
}

/// Removes the sample and all that was made from it. Says whether there was one.
pub fn remove(folder: &Folder, config: &Config) -> Result<bool> {
    if !folder.sample().is_dir() {
        return Ok(false);
    }
    Cleaning::survey(folder, config, &[], true)?.remove_files()?;
    fs::remove_dir_all(folder.sample()).cannot("remove", &folder.sample())?;
    Ok(true)
}
