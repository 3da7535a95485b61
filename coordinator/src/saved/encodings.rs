//! Checks the text in a version 1 state against the encodings that its files are read in today.
//!
//! With no `--encoding`, that version took whatever was not UTF-8 for Windows-1252.

use brc_common::plan::Expr;
use brc_common::saved::ChangedMeaning;
use brc_common::text::encoding::TextEncoding;
use brc_common::{Error, Misfit, Result};
use encoding_rs::WINDOWS_1252;

use super::file::SavedState;
use crate::input::Input;

/// Makes sure that a text in a new row joins the same text in the state, or else refuses to go on.
pub fn align_encodings(state: &mut SavedState, input: &Input) -> Result<()> {
    let Some(raw_texts) = state.contents.raw_texts.as_mut().filter(|own| own.were_guessed()) else {
        return Ok(());
    };
    let encodings =
        || input.members().iter().filter_map(|member| Some(member.layout.as_ref()?.encoding));
    if encodings().next().is_some() && encodings().all(|own| own == TextEncoding::Escaped) {
        raw_texts.read_as_log();
    }
    // In a doubt among Latin code pages, only cells that read as in Windows-1252 are let through.
    let was_garbled =
        encodings().any(|own| matches!(own, TextEncoding::Guessed(guess) if guess != WINDOWS_1252));
    let plan = &state.contents.plan;
    let reads_text = |&column: &usize| {
        let leaves = [Expr::Cell(column), Expr::Spelling(column), Expr::Filled(column)];
        plan.of_rows().any(|expr| expr.has(&|part| leaves.contains(part)))
    };
    match (0..plan.columns.len()).find(reads_text).filter(|_| was_garbled) {
        Some(column) => {
            let (column, change) = (plan.columns[column].clone(), ChangedMeaning::Encoding);
            Err(Error::misfit(&state.name, Misfit::ChangedMeaning { column, change }))
        }
        None => Ok(()),
    }
}
