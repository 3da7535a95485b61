//! States of version 1 hold keys and texts as their files wrote them. They become UTF-8 as they are loaded.

use brc_common::text::key;
use brc_common::text::spelling::decode_lossily;
use brc_engine::aggregate::{GroupLayout, Integers, rewrite_kept_texts};
use brc_engine::state::Partial;
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

use crate::v1;
use crate::v1::step::Kind;

/// Where a state of version 1 has raw bytes, and what they meant.
pub struct RawTexts {
    /// The encoding given by `--encoding`. Without it, each text was read as UTF-8 if valid, and else as Windows-1252.
    given: Option<&'static Encoding>,
    /// How a text that is not UTF-8 is read, if none was given. `None` escapes its bytes.
    fallback: Option<&'static Encoding>,
    /// For each key and each argument, whether it is a cell as it was written. Any other was UTF-8 already.
    keys: Vec<bool>,
    arguments: Vec<bool>,
}

impl RawTexts {
    /// Moves the encoding from the plan to the layouts, by which shards may have to be read again.
    pub fn take_from(manifest: &mut v1::Manifest) -> Result<Self, &'static str> {
        let plan = manifest.plan.get_or_insert_default();
        let by_name =
            |name: String| Encoding::for_label(name.as_bytes()).ok_or("its encoding is unknown");
        let given = plan.encoding.take().map(by_name).transpose()?;
        let is_raw = |expr: &v1::Expr| {
            matches!(expr.steps[..], [v1::Step { kind: Some(Kind::Cell(_) | Kind::Text(_)), .. }])
        };
        let (keys, arguments) =
            (plan.keys.iter().map(is_raw).collect(), plan.arguments.iter().map(is_raw).collect());

        let texts = manifest.pieces.iter_mut().flat_map(|piece| &mut piece.texts);
        for layout in
            texts.filter_map(|text| text.whereabouts.as_mut()?.segment.as_mut()?.layout.as_mut())
        {
            layout.encoding = match given {
                Some(given) => (given != UTF_8)
                    .then(|| v1::layout::Encoding::GivenEncoding(given.name().into())),
                None => {
                    layout.grammar.is_some().then_some(v1::layout::Encoding::EscapesBytes(true))
                }
            };
        }
        Ok(Self { given, fallback: Some(WINDOWS_1252), keys, arguments })
    }

    /// Whether no `--encoding` was given, so that what was not UTF-8 was taken for Windows-1252.
    pub fn were_guessed(&self) -> bool {
        self.given.is_none()
    }

    /// Escapes the bytes that are not UTF-8, as the new rows of a log will have them.
    pub fn read_as_log(&mut self) {
        self.fallback = None;
    }

    /// The same groups with their texts in UTF-8. The partial has passed its check.
    pub fn decode(&self, mut partial: Partial, schema: &GroupLayout) -> Partial {
        if !partial.keys.is_ascii() {
            let (mut keys, mut lengths) = (Vec::new(), Integers::default());
            for raw in partial.keys() {
                let cells = key::cells(raw, self.keys.len()).zip(&self.keys);
                let decode = |(cell, &is_raw): (&[u8], _)| {
                    if is_raw { self.text(cell) } else { cell.into() }
                };
                let decoded = key::join(&cells.map(decode).collect::<Vec<_>>());
                lengths.push(decoded.len() as i64);
                keys.extend(decoded);
            }
            (partial.keys, partial.key_lengths) = (keys, lengths);
        }
        for (columns, &(argument, kind)) in partial.accumulated.iter_mut().zip(&schema.kinds) {
            if self.arguments.get(argument) == Some(&true) {
                rewrite_kept_texts(kind, columns, |text| self.text(text));
            }
        }
        partial
    }

    fn text(&self, raw: &[u8]) -> Vec<u8> {
        let fallback = self.fallback.filter(|_| str::from_utf8(raw).is_err());
        decode_lossily(raw, self.given.or(fallback)).into_bytes()
    }
}
