//! Where quoted cells are, which says where a record can end and whether the quoting is sound.
//!
//! The CSV parser accepts anything: it drops a stray quote, and lets an unclosed one swallow the file.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memchr2};

#[derive(Debug, Clone, Copy)]
pub struct Dialect {
    pub separator: u8,
    /// Whether a space follows each separator, as in `id, title`.
    pub is_padded: bool,
}

/// A cell that starts with a quote. Each range includes the quotes.
enum Quoted {
    Sound {
        padding: usize,
        span: Range<usize>,
    },
    /// In TSV, a cell such as `"Blue" fund` means just that.
    Literal(Range<usize>),
    /// Something other than a separator follows the closing quote.
    Stray(Range<usize>),
    Unclosed(usize),
}

/// Text that the parser reads rightly, with where it is longer or shorter than the original.
pub struct Tidied<'a> {
    pub text: Cow<'a, [u8]>,
    /// An offset here, and the same place in the original.
    anchors: Vec<(usize, usize)>,
}

impl Tidied<'_> {
    pub fn original_offset(&self, offset: usize) -> usize {
        self.anchors.iter().rfind(|(here, _)| *here <= offset).map_or(offset, |(here, there)| there + offset - here)
    }
}

impl Dialect {
    fn ends_cell(self, byte: Option<&u8>) -> bool {
        byte.is_none_or(|&byte| byte == self.separator || byte == b'\n' || byte == b'\r')
    }

    /// The next quoted cell at or after `from`, which must be outside quotes.
    fn next_quoted(self, text: &[u8], mut from: usize) -> Option<Quoted> {
        let (start, padding) = loop {
            let quote = from + memchr(b'"', &text[from..])?;
            let padding =
                if self.is_padded { text[..quote].iter().rev().take_while(|&&byte| byte == b' ').count() } else { 0 };
            if self.ends_cell(text[..quote - padding].last()) {
                break (quote, padding);
            }
            from = quote + 1;
        };
        let mut end = start + 1;
        let is_closed = loop {
            let Some(quote) = memchr(b'"', &text[end..]) else { break false };
            end += quote + 1;
            if text.get(end) != Some(&b'"') {
                break true;
            }
            end += 1;
        };
        let spaces = text[end..].iter().take_while(|&&byte| byte == b' ').count();
        Some(match is_closed {
            true if self.ends_cell(text.get(end + spaces)) => Quoted::Sound { padding, span: start..end },
            true if self.separator == b'\t' => Quoted::Literal(
                start..start + text[start..].iter().take_while(|byte| !self.ends_cell(Some(byte))).count(),
            ),
            true => Quoted::Stray(start..end),
            false => Quoted::Unclosed(start),
        })
    }

    /// The offset of the first line break at or after `from` that ends a record.
    pub fn record_end(self, text: &[u8], from: usize) -> Option<usize> {
        let line_break = |from: usize| memchr2(b'\n', b'\r', &text[from..]).map(|at| from + at);
        let (mut candidate, mut outside) = (line_break(from)?, 0);
        loop {
            let span = match self.next_quoted(text, outside) {
                None => return Some(candidate),
                Some(Quoted::Unclosed(start)) => return (start > candidate).then_some(candidate),
                Some(Quoted::Sound { span, .. } | Quoted::Literal(span) | Quoted::Stray(span)) => span,
            };
            if span.start > candidate {
                return Some(candidate);
            }
            if span.end > candidate {
                candidate = line_break(span.end)?;
            }
            outside = span.end;
        }
    }

    /// Fails with the offset and cause of quoting that could mean several things.
    pub fn tidy(self, text: &[u8]) -> Result<Tidied<'_>, (usize, &'static str)> {
        let (mut tidied, mut anchors, mut copied, mut outside) = (Vec::new(), Vec::new(), 0, 0);
        let mut replace = |span: Range<usize>, with: &[u8]| {
            tidied.extend_from_slice(&text[copied..span.start]);
            tidied.extend_from_slice(with);
            copied = span.end;
            anchors.push((tidied.len(), copied));
        };
        while let Some(quoted) = self.next_quoted(text, outside) {
            outside = match quoted {
                Quoted::Sound { padding, span } => {
                    let spaces = text[span.end..].iter().take_while(|&&byte| byte == b' ').count();
                    if padding + spaces > 0 {
                        replace(span.start - padding..span.end + spaces, &text[span.clone()]);
                    }
                    span.end
                }
                Quoted::Literal(span) => {
                    let parts: Vec<&[u8]> = text[span.clone()].split(|&byte| byte == b'"').collect();
                    replace(span.clone(), &[b"\"", &parts.join(&b"\"\""[..])[..], b"\""].concat());
                    span.end
                }
                Quoted::Stray(span) => {
                    return Err((
                        span.start,
                        "this quoted cell goes on after its closing quote; inside quotes, write a quote as \"\"",
                    ));
                }
                Quoted::Unclosed(start) => return Err((start, "this quote is never closed")),
            };
        }
        if anchors.is_empty() {
            return Ok(Tidied { text: text.into(), anchors });
        }
        tidied.extend_from_slice(&text[copied..]);
        Ok(Tidied { text: tidied.into(), anchors })
    }
}
