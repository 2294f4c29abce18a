//! Finds what some parts' going and others' coming does to the graph, from the fingerprints in their indexes.

use std::collections::BTreeMap;

use ehri_kg_io::{Error, Result};
use ehri_kg_patch::{Counts, Input, Operation, PatchWriter};
use foldhash::{HashMap, HashSet};

use super::EntityPart;

/// For one fingerprint in a hash map, with the room that the map keeps free and needs to grow.
const BYTES_PER_TRIPLE: usize = 64;
/// Each share of the triples costs a reading of all indexes, so `--memory` counts as this much at least.
const LEAST_MEMORY: usize = 32 << 20;

type Fingerprint = [u64; 2];

/// A part that goes or comes.
struct Changed<'a> {
    part: &'a EntityPart<'a>,
    operation: Operation,
    /// The positions of the triples that the same page's other version lacks. Only those can change the graph.
    candidates: Vec<u32>,
}

/// Writes the triples that only the parts that are `gone` have, and those that only the parts that have `come` have.
/// Gives the counts of each entity that has any.
pub fn write(
    gone: &[&EntityPart],
    come: &[&EntityPart],
    kept: &[&EntityPart],
    memory: usize,
    patch: &mut PatchWriter,
) -> Result<BTreeMap<String, Counts>> {
    let mut changed = with_candidates(gone, come, Operation::Delete)?;
    changed.extend(with_candidates(come, gone, Operation::Add)?);
    let count: usize = changed.iter().map(|changed| changed.candidates.len()).sum();
    let shares = (count * BYTES_PER_TRIPLE).div_ceil(memory.max(LEAST_MEMORY)) as u64;
    let mut entities = BTreeMap::<String, Counts>::new();
    for share in 0..shares {
        let (mut removed, mut added) = (HashSet::default(), HashSet::default());
        for changed in &changed {
            let due = changed.candidates()?.map(|(_, triple)| triple).filter(|[low, _]| (low >> 32) % shares == share);
            if changed.operation == Operation::Delete { removed.extend(due) } else { added.extend(due) }
        }
        strike_out(&mut [&mut removed], come)?;
        strike_out(&mut [&mut added], gone)?;
        strike_out(&mut [&mut removed, &mut added], kept)?;
        for changed @ &Changed { part, operation, .. } in &changed {
            // Taking a triple out of its set leaves it to the first part that has it.
            let left = if operation == Operation::Delete { &mut removed } else { &mut added };
            let positions: Vec<_> =
                changed.candidates()?.filter(|(_, triple)| left.remove(triple)).map(|(at, _)| at).collect();
            if !positions.is_empty() {
                copy(part, &positions, operation, patch)?;
                *entities.entry(part.entity.into()).or_default() += Counts::of(operation, positions.len() as u64);
            }
        }
    }
    Ok(entities)
}

fn fingerprints(part: &EntityPart) -> Result<impl Iterator<Item = Fingerprint>> {
    Ok(part.part.entries(&part.fingerprints)?.into_iter().map(|entry| entry.fingerprint()))
}

fn with_candidates<'a>(
    parts: &[&'a EntityPart],
    others: &[&EntityPart],
    operation: Operation,
) -> Result<Vec<Changed<'a>>> {
    let others: HashMap<_, _> = others.iter().map(|other| (other.part.turtle.file_name(), other)).collect();
    let changed = parts.iter().map(|&part| {
        let other = others.get(&part.part.turtle.file_name());
        let shared = other.map_or(Ok(HashSet::default()), |other| fingerprints(other).map(Iterator::collect))?;
        let candidates = (0..).zip(fingerprints(part)?).filter(|(_, triple)| !shared.contains(triple));
        Ok(Changed { part, operation, candidates: candidates.map(|(position, _)| position).collect() })
    });
    changed.collect()
}

impl Changed<'_> {
    /// With their positions.
    fn candidates(&self) -> Result<impl Iterator<Item = (u64, Fingerprint)>> {
        let entries = self.part.part.entries(&self.part.fingerprints)?;
        Ok(self.candidates.iter().map(move |&position| (position.into(), entries[position as usize].fingerprint())))
    }
}

/// Removes from each set the triples that any of `parts` has.
fn strike_out(sets: &mut [&mut HashSet<Fingerprint>], parts: &[&EntityPart]) -> Result<()> {
    for part in parts {
        if sets.iter().all(|set| set.is_empty()) {
            break;
        }
        for triple in fingerprints(part)? {
            for set in &mut *sets {
                set.remove(&triple);
            }
        }
    }
    Ok(())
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
