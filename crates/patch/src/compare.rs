//! Compares two files: first all fingerprints, and then the text of the few quads that differ.

use ehri_kg_io::{Error, Result};

use crate::partitions::Partitions;
use crate::quad::{Quad, hash, is_blank, quads};
use crate::{BlankNodes, Input, Operation, Patch};

/// The patch that makes `new` of `old`. Blank nodes that share a quad go and come together.
pub fn compare(old: &mut Input, new: &mut Input) -> Result<Patch> {
    // Otherwise a copy of a file would differ from it in every relative IRI.
    old.base_iri.clone_from(&new.base_iri);
    let mut partitions = Partitions::new().map_err(Error::failed)?;
    let (boundary, checksum) = gather(old, 0, &mut partitions)?;
    let (count, _) = gather(new, boundary, &mut partitions)?;
    (old.is_empty, new.is_empty) = (boundary == 0, count == 0);
    let unshared = partitions.unshared(boundary..boundary + count).map_err(Error::failed)?;

    Patch::temporary(|patch| {
        for (input, first, operation) in [(old, 0, Operation::Delete), (new, boundary, Operation::Add)] {
            input.for_each(
                |range| unshared.meets(first + range.start..first + range.end),
                |position, quad| match operation {
                    _ if !unshared.contains(first + position) => Ok(()),
                    Operation::Add if quad.has_blank_node() => patch.write(operation, Quad(&relabel(quad, checksum))),
                    _ => patch.write(operation, quad),
                },
            )?;
        }
        Ok(())
    })
}

/// Adds the fingerprints, at positions from `first` on. Gives the number of quads, and a checksum of their text.
fn gather(input: &mut Input, first: u64, partitions: &mut Partitions) -> Result<(u64, u128)> {
    let (mut blank_nodes, mut checksum) = (BlankNodes::default(), 0_u128);
    let fingerprints = |text: String| {
        let may_have_blanks = memchr::memmem::find(text.as_bytes(), b"_:").is_some();
        let blank = |quad: Quad| (may_have_blanks && quad.has_blank_node()).then(|| Box::<str>::from(quad.0));
        quads(&text).map(|quad| (hash(quad.0), blank(quad))).collect::<Vec<_>>()
    };
    let add = |start: u64, fingerprints: Vec<(u128, Option<Box<str>>)>| {
        for (position, (fingerprint, blank)) in (first + start..).zip(fingerprints) {
            checksum = checksum.wrapping_add(fingerprint);
            match blank {
                Some(line) => blank_nodes.add(Quad(&line), position),
                None => partitions.add(fingerprint, position).map_err(Error::failed)?,
            }
        }
        Ok(())
    };
    let count = input.read(|_| true, fingerprints, add)?;
    for (fingerprint, position) in blank_nodes.fingerprints() {
        partitions.add(fingerprint, position).map_err(Error::failed)?;
    }
    Ok((count, checksum))
}

/// A label in a patch means the old graph's node of that name, so new nodes need labels which that graph lacks.
fn relabel(quad: Quad, old_checksum: u128) -> String {
    let terms = quad.terms().into_iter().filter(|term| !term.is_empty());
    let relabelled =
        |term: &str| if is_blank(term) { format!("_:b{:x}", hash(term) ^ old_checksum) } else { term.into() };
    terms.map(relabelled).collect::<Vec<_>>().join(" ")
}
