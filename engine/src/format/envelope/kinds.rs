//! Tells which format reads a message. In a real syslog, each line may have another.

use brc_common::Layout;
use brc_common::grammar::Grammar;

use crate::batch::Flaw;
use crate::format::{line, logfmt};

/// The formats whose own kernels read a message once it is out of its envelope.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inner {
    Json,
    Logfmt,
    Template,
    /// A message that has pairs, but does not start with one. They are read as logfmt, but do not replace the cells of the envelope.
    Prose,
}

impl Inner {
    pub const ALL: [Self; 4] = [Self::Json, Self::Logfmt, Self::Template, Self::Prose];

    /// Whether to use the message's cell. `own_name` is the column's name, if the envelope has that column too.
    #[inline(always)]
    pub fn replaces(self, own_name: Option<&str>, cell: &[u8], envelope_has_offsets: bool) -> bool {
        match (self, own_name) {
            (Self::Prose, Some(_)) => false,
            // HAProxy writes its local time with no offset, which would not fit among those of the other lines.
            (Self::Template, Some("time")) if envelope_has_offsets => {
                !cell.contains(&b'/') || cell.iter().any(|byte| b"+-".contains(byte))
            }
            _ => true,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Kinds {
    /// The format that was chosen for the file.
    usual: Option<Inner>,
    /// Each message is judged by itself, and may have another format, or none.
    may_vary: bool,
    /// Some wanted column is not one that the envelope gives.
    needs_inner: bool,
}

/// Whether it starts as an object of JSON does.
#[inline(always)]
pub fn is_object(message: &[u8]) -> bool {
    matches!(message.trim_ascii_start(), [b'{', rest @ ..] if rest.trim_ascii_start().starts_with(b"\""))
}

/// Kubernetes' own programs put pairs after a text in quotes: `I0303 10:00:00.1 1 log.go:9] "HTTP" resp=200`.
fn is_of_klog(message: &[u8]) -> bool {
    super::application::level_of_klog(message).is_some()
        && memchr::memchr(b']', message).is_some_and(|end| message[end..].starts_with(b"] \""))
}

impl Kinds {
    pub fn of(layout: &Layout) -> Self {
        let usual = match layout.grammar {
            Grammar::Json { .. } => Some(Inner::Json),
            Grammar::Logfmt(_) => Some(Inner::Logfmt),
            Grammar::Lines(_) => Some(Inner::Template),
            Grammar::Table
            | Grammar::W3c(_)
            | Grammar::Ltsv
            | Grammar::Pattern(_)
            | Grammar::Plain => None,
        };
        let needs_inner = layout.field_names().any(|name| !layout.envelope.names().contains(&name));
        Self { usual, may_vary: layout.has_messages(), needs_inner }
    }

    pub fn may_be(self, inner: Inner) -> bool {
        self.usual == Some(inner) || (self.may_vary && inner != Inner::Template)
    }

    #[inline(always)]
    pub fn inner_of(self, message: &[u8], may_have_pairs: bool) -> Option<Inner> {
        match self.usual {
            usual if !self.may_vary => usual,
            _ if is_object(message) => Some(Inner::Json),
            usual => {
                let may_be_line =
                    usual == Some(Inner::Template) && memchr::memchr(b'"', message).is_some();
                let has_pairs = may_have_pairs
                    && memchr::memchr(b'=', message).is_some()
                    && !(may_be_line && line::is_of_server(message));
                if !has_pairs {
                    may_be_line.then_some(Inner::Template)
                } else if logfmt::starts_with_pair(message) || is_of_klog(message) {
                    Some(Inner::Logfmt)
                } else {
                    Some(Inner::Prose)
                }
            }
        }
    }

    /// Whether a flawed message counts as plain text. If not, it is a bad row, as the flaw may hide a wanted cell.
    pub fn is_other_text(self, inner: Inner, flaw: Flaw, message: &[u8]) -> bool {
        self.may_vary
            && match (inner, flaw) {
                _ if !self.needs_inner => true,
                (Inner::Prose, Flaw::Syntax(_) | Flaw::TooManyNames) => true,
                (Inner::Logfmt, Flaw::Syntax(_)) => !logfmt::starts_with_pair(message),
                (Inner::Template, _) => !line::is_of_server(message),
                (Inner::Json | Inner::Logfmt | Inner::Prose, _) => false,
            }
    }
}
