//! Finds what some parts' going and others' coming does to the graph, from the fingerprints in their indexes.

use std::collections::BTreeMap;

use ehri_kg_io::{Error, Result};
use ehri_kg_patch::{Counts, Input, Operation, PatchWriter};

use super::EntityPart;

/// For one fingerprint in a hash map, with the room that the map keeps free and needs to grow.
const BYTES_PER_TRIPLE: usize = 64;
/// Each share of the triples costs a reading of all indexes, so `--memory` counts as this much at least.
const LEAST_MEMORY: usize = 32 << 20;

/// Writes the triples that only the parts that are `gone` have, and those that only the parts that have `come` have.
/// Gives the counts of each entity that has any.
pub fn write(
    gone: &[&EntityPart],
    come: &[&EntityPart],
    kept: &[&EntityPart],
    memory: usize,
    patch: &mut PatchWriter,
) -> Result<BTreeMap<String, Counts>> {
    let changed = || [(Operation::Delete, gone), (Operation::Add, come)].into_iter().flat_map(with_each);
    let triples: usize = changed().map(|(_, part)| part.fingerprints.triples()).sum();
    let shares = (triples * BYTES_PER_TRIPLE).div_ceil(memory.max(LEAST_MEMORY)) as u64;
    let mut entities = BTreeMap::<String, Counts>::new();
    for share in 0..shares {
        // `None` for a triple that both goes and comes.
        let mut operations = foldhash::HashMap::<_, Option<Operation>>::default();
        for (operation, part) in changed() {
            for fingerprint in fingerprints(part)?.filter(|[low, _]| (low >> 32) % shares == share) {
                operations.entry(fingerprint).or_insert(Some(operation)).take_if(|first| *first != operation);
            }
        }
        operations.retain(|_, operation| operation.is_some());
        operations.shrink_to_fit();
        for part in kept {
            if operations.is_empty() {
                break;
            }
            for fingerprint in fingerprints(part)? {
                operations.remove(&fingerprint);
            }
        }
        for (operation, part) in changed() {
            let positions = (0..).zip(fingerprints(part)?).filter(|(_, triple)| operations.remove(triple).is_some());
            let positions: Vec<u64> = positions.map(|(position, _)| position).collect();
            if !positions.is_empty() {
                copy(part, &positions, operation, patch)?;
                *entities.entry(part.entity.into()).or_default() += Counts::of(operation, positions.len() as u64);
            }
        }
    }
    Ok(entities)
}

fn with_each<T>((operation, parts): (Operation, &[T])) -> impl Iterator<Item = (Operation, &T)> {
    parts.iter().map(move |part| (operation, part))
}

fn fingerprints(part: &EntityPart) -> Result<impl Iterator<Item = [u64; 2]>> {
    Ok(part.part.entries(&part.fingerprints)?.into_iter().map(|entry| entry.fingerprint()))
}

/// Writes the triples at these positions, which ascend.
fn copy(part: &EntityPart, positions: &[u64], operation: Operation, patch: &mut PatchWriter) -> Result<()> {
    let (path, mut positions) = (&part.part.turtle, positions.iter().peekable());
    Input::open(path, 1)?.for_each(
        |_| true,
        |position, quad| positions.next_if_eq(&&position).map_or(Ok(()), |_| patch.write(operation, quad)),
    )?;
    match part.fingerprints.turtle.is_untouched(path) {
        true => Ok(()),
        false => Err(Error::Failed(format!("{} changed during the run; run again", path.display()))),
    }
}
