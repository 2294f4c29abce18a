//! Triples already serialized in their output syntax, any of which can be cut out without parsing.

use crate::term::{IriForm, role};
use crate::{Iri, Term, packed};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// N-Triples, or N-Quads for a triple in a named graph.
    Lines,
    /// Turtle, or TriG for a triple in a named graph.
    Turtle,
    /// Terms that [`Block::for_each_quad`] gives back.
    Packed,
}

/// One triple of a block. Stored indexes hold these as they are, so the layout is a file format.
#[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Entry {
    pub(crate) fingerprint: [u64; 2],
    /// The length of the subject that Turtle writes once before a group of triples; 0 inside the group.
    pub(crate) head: u32,
    pub(crate) len: u32,
}

impl Entry {
    /// The same for the same triple, in any block.
    pub fn fingerprint(&self) -> [u64; 2] {
        self.fingerprint
    }

    /// How many bytes these triples take.
    pub fn text_len(entries: &[Self]) -> usize {
        entries.iter().map(|entry| entry.head as usize + entry.len as usize).sum()
    }
}

#[derive(Debug)]
pub struct Block {
    pub(crate) syntax: Syntax,
    pub(crate) bytes: Vec<u8>,
    pub(crate) entries: Vec<Entry>,
    /// Bytes before the first triple, which always stay.
    pub(crate) lead: usize,
    /// Whether some of the triples may still turn out to be repeats.
    pub(crate) provisional: bool,
    subject: Subject,
}

#[derive(Debug, Default)]
struct Subject {
    hash: u128,
    before: Vec<u8>,
    after: Vec<u8>,
    has_group: bool,
}

impl Block {
    pub fn new(syntax: Syntax) -> Self {
        Self {
            syntax,
            bytes: Vec::new(),
            entries: Vec::new(),
            lead: 0,
            provisional: false,
            subject: Subject::default(),
        }
    }

    /// A block with room for `bytes` of text.
    pub fn with_capacity(syntax: Syntax, bytes: usize) -> Self {
        Self { bytes: Vec::with_capacity(bytes), ..Self::new(syntax) }
    }

    /// Rebuilds a block from its text and entries. `None` if they do not fit together.
    pub fn restore(syntax: Syntax, bytes: Vec<u8>, entries: Vec<Entry>) -> Option<Self> {
        let fits = Entry::text_len(&entries) == bytes.len() && entries.iter().all(|entry| entry.len >= 2);
        fits.then(|| Self { bytes, entries, ..Self::new(syntax) })
    }

    /// Puts text before the first triple.
    pub fn prepend(&mut self, text: &[u8]) {
        self.bytes.splice(..0, text.iter().copied());
        self.lead += text.len();
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Empties the block and keeps its memory.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.entries.clear();
        self.end_group();
        (self.lead, self.provisional) = (0, false);
    }

    /// Makes Turtle write the next triple's subject again.
    /// Called before each record, so that the text does not depend on where blocks end.
    pub fn end_group(&mut self) {
        self.subject.has_group = false;
    }

    /// Sets the subject and graph of the triples that follow.
    #[inline]
    pub fn subject(&mut self, subject: Term, graph: Option<Iri>) {
        let in_graph = graph.map_or(0, |graph| graph.hash().wrapping_mul(role::GRAPH));
        let hash = subject.hash().wrapping_mul(role::SUBJECT).wrapping_add(in_graph);
        let Subject { hash: current, before, after, .. } = &mut self.subject;
        if hash == *current && !before.is_empty() {
            return;
        }
        before.clear();
        after.clear();
        match self.syntax {
            Syntax::Lines => {
                subject.serialize(IriForm::Full, before);
                before.push(b' ');
                if let Some(graph) = graph {
                    after.push(b' ');
                    graph.serialize(IriForm::Full, after);
                }
                after.extend_from_slice(b" .\n");
            }
            Syntax::Turtle => {
                before.push(b'\n');
                if let Some(graph) = graph {
                    graph.serialize(IriForm::Prefixed, before);
                    before.extend_from_slice(b" { ");
                }
                subject.serialize(IriForm::Prefixed, before);
                before.push(b'\n');
                after.extend_from_slice(if graph.is_some() { b" }\n" } else { b" .\n" });
            }
            Syntax::Packed => {
                packed::write(Some(subject), before);
                packed::write(graph.map(Term::Iri), after);
            }
        }
        (self.subject.hash, self.subject.has_group) = (hash, false);
    }

    /// Adds a triple of the current subject. It must be smaller than 4 GiB.
    #[inline(always)]
    pub fn triple(&mut self, predicate: Iri, object: Term) {
        let (out, subject) = (&mut self.bytes, &mut self.subject);
        let (start, mut head) = (out.len(), 0);
        match self.syntax {
            Syntax::Lines => {
                out.extend_from_slice(&subject.before);
                predicate.serialize(IriForm::Full, out);
                out.push(b' ');
                object.serialize(IriForm::Full, out);
            }
            Syntax::Turtle => {
                if std::mem::replace(&mut subject.has_group, true) {
                    out[start - 2] = b';';
                } else {
                    out.extend_from_slice(&subject.before);
                    head = subject.before.len();
                }
                out.extend_from_slice(b"    ");
                if predicate.is_rdf_type() {
                    out.push(b'a')
                } else {
                    predicate.serialize(IriForm::Prefixed, out)
                }
                out.push(b' ');
                object.serialize(IriForm::Prefixed, out);
            }
            Syntax::Packed => {
                out.extend_from_slice(&subject.before);
                packed::write(Some(Term::Iri(predicate)), out);
                packed::write(Some(object), out);
            }
        }
        match subject.after.as_array::<3>() {
            Some(usual) => out.extend_from_slice(usual),
            None => out.extend_from_slice(&subject.after),
        }
        let hash =
            subject.hash.wrapping_add(predicate.hash().wrapping_mul(role::PREDICATE)).wrapping_add(object.hash());
        let fingerprint = [hash as u64, (hash >> 64) as u64];
        self.entries.push(Entry { fingerprint, head: head as u32, len: (out.len() - start - head) as u32 });
    }

    /// Cuts out the triples at these positions, which ascend.
    pub(crate) fn remove(&mut self, positions: &[usize]) {
        if positions.is_empty() {
            return;
        }
        let mut positions = positions.iter().copied().peekable();
        let mut text = Compactor { bytes: &mut self.bytes, kept: 0, pending: 0..self.lead };
        let (mut read, mut kept, mut at) = (self.lead, 0, 0);
        while at < self.entries.len() {
            let others =
                self.entries[at + 1..].iter().take_while(|entry| self.syntax == Syntax::Turtle && entry.head == 0);
            let group = at..at + 1 + others.count();
            let mut head = read..read + self.entries[at].head as usize;
            read = head.end;
            let mut last_kept = None;
            for at in group.clone() {
                let entry = self.entries[at];
                let body = read..read + entry.len as usize;
                read = body.end;
                if positions.next_if_eq(&at).is_none() {
                    self.entries[kept] = Entry { head: head.len() as u32, ..entry };
                    kept += 1;
                    text.keep(std::mem::take(&mut head));
                    last_kept = Some(body.end);
                    text.keep(body);
                }
            }
            // Whichever triple is now the last of its group must end in `.` or `}` as the group did, and not in `;`.
            if let Some(end) = last_kept {
                text.bytes[end - 2] = text.bytes[read - 2];
            }
            at = group.end;
        }
        text.finish();
        self.entries.truncate(kept);
    }
}

/// Moves kept ranges to the front, with one copy for each run of neighbours.
struct Compactor<'a> {
    bytes: &'a mut Vec<u8>,
    kept: usize,
    pending: std::ops::Range<usize>,
}

impl Compactor<'_> {
    fn keep(&mut self, range: std::ops::Range<usize>) {
        if range.is_empty() {
            return;
        }
        if range.start != self.pending.end {
            self.flush();
            self.pending.start = range.start;
        }
        self.pending.end = range.end;
    }

    fn flush(&mut self) {
        self.bytes.copy_within(self.pending.clone(), self.kept);
        self.kept += self.pending.len();
    }

    fn finish(mut self) {
        self.flush();
        self.bytes.truncate(self.kept);
    }
}
