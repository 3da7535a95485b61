//! Applies what the user has said of files with `--new` and `--counted`, and refuses the doubts that remain.

use std::collections::HashMap;
use std::path::PathBuf;

use brc_common::saved::{Claim, Claims, Why};
use brc_common::{Error, Misfit, Passage, Result};
use brc_inquiry::{Passages, Stock};
use brc_proto::v1::Text;

use super::{Fate, Recognition, Verdict};
use crate::input::{Input, Listed};
use crate::saved::cover::extend;
use crate::saved::proof::{self, keep_prefix};

/// Each claim, by the path of the input that it names.
pub fn by_path(claims: &Claims, input: &Input) -> HashMap<PathBuf, Claim> {
    let found = claims
        .files
        .iter()
        .filter_map(|(name, claim)| Some((find(name, input)?.path.clone(), *claim)));
    found.collect()
}

fn find<'a>(name: &PathBuf, input: &'a Input) -> Option<&'a Listed> {
    let path = name.canonicalize().ok();
    let is_it = |file: &&Listed| {
        brc_common::hosted::spelled(&file.entry.name) == *name || Some(&file.path) == path.as_ref()
    };
    input.listed().map(|(file, _)| &**file).find(is_it)
}

pub fn check_claims(claims: &Claims, input: &Input) -> Result<()> {
    match claims.files.iter().find(|(name, _)| find(name, input).is_none()) {
        Some((name, _)) => Err(Error::misfit(name, Misfit::NoSuchInput)),
        None => Ok(()),
    }
}

/// How much of a file is taken as counted.
#[derive(Clone, Copy)]
pub(super) enum Until {
    Byte(u64),
    /// The lines of the header count too.
    Line(u64),
}

impl Recognition<'_> {
    /// Returns the files that a claim has settled.
    pub(super) fn settle_doubts(&mut self) -> Result<Vec<usize>> {
        let is_answered = |file: usize, why: &Why| match self.files[file].claim {
            Some(Claim::New) => *why != Why::ReadOtherwise,
            // A file is a copy as a whole, or not at all.
            Some(Claim::Counted { lines }) => {
                lines.is_none() || !matches!(why, Why::PerhapsCopy(_))
            }
            None => false,
        };
        let mut open: Vec<_> =
            self.doubts.iter().filter(|(file, own)| !is_answered(**file, &own.why)).collect();
        open.sort_by_key(|&(file, _)| file);
        if let Some((_, first)) = open.first() {
            let doubts = open.iter().map(|&(_, doubt)| doubt.clone()).collect();
            return Err(Error::misfit(&first.file, Misfit::InDoubt(doubts)));
        }

        // A claim on a known file that is in no doubt is ignored, so repeating a command with its claim is harmless.
        let mut claimed = self.files_that(|file| file.claim.is_some());
        claimed.retain(|index| self.files[*index].is_new() || self.doubts.contains_key(index));
        for &index in &claimed {
            if let Some(Claim::Counted { lines }) = self.files[index].claim {
                self.take_as_counted(index, lines.map_or(Until::Byte(u64::MAX), Until::Line))?;
            }
        }
        Ok(claimed)
    }

    fn take_as_counted(&mut self, index: usize, until: Until) -> Result<()> {
        let Some(opened) = self.files[index].opened() else { return Ok(()) };
        let (stock, has_more) = self.take_stock(index, opened.blank, until)?;
        let lines = stock.header_lines + proof::row_lines(&stock);
        if matches!(until, Until::Line(line) if line > lines) {
            return Err(Error::misfit(&self.files[index].shown_name(), Misfit::FewerLines(lines)));
        }
        let Some(held) = proof::whole(&stock).filter(|_| proof::row_bytes(&stock) > 0) else {
            return Ok(());
        };
        let text = match self.files[index].verdict {
            Verdict::Holds { text, held: counted, .. } if held.bytes >= counted.bytes => {
                let Text { first_place, places, holders, .. } =
                    std::mem::take(&mut self.texts[text]);
                self.texts[text] = Text { first_place, places, holders, ..stock };
                text
            }
            // Rows that are counted stay so.
            Verdict::Holds { .. } | Verdict::CopyOf { .. } => return Ok(()),
            Verdict::New => {
                self.texts.push(Text { places: 0, holders: Vec::new(), ..stock });
                self.fates.push(Fate::default());
                self.texts.len() - 1
            }
        };
        self.assign(index, text, held, has_more);
        // The file now replaces the lost texts that it resembled. Free their names, and forget their landmarks, which
        // would otherwise make the file's rows look common to several texts.
        let is_alone = self.doubts.len() == 1;
        for lost in self.resembled.remove(&index).unwrap_or_default() {
            if self.fates[lost].holder.is_none() {
                // The rows that it lacks may still come back, as from a fuller backup.
                let lacks_end = proof::row_lines(&self.texts[text])
                    < proof::row_lines(&self.texts[lost])
                    && is_alone;
                let Text { first_rows, last_rows, spread_rows, holders, .. } =
                    &mut self.texts[lost];
                (*first_rows, *spread_rows) = Default::default();
                last_rows.retain(|_| lacks_end);
                holders.iter_mut().for_each(|holder| holder.is_replaced = true);
            }
        }
        Ok(())
    }

    /// Builds the state's entry for a file as if a scan had read it up to `until`. Also says whether more rows follow.
    ///
    /// `blank` has the length of its header.
    pub(super) fn take_stock(
        &self,
        index: usize,
        blank: &Text,
        until: Until,
    ) -> Result<(Text, bool)> {
        let file = &self.files[index];
        let line_end = file.opened().map_or(b'\n', |opened| opened.line_end);
        let (last_byte, most_lines) = match until {
            Until::Byte(byte) => (byte, u64::MAX),
            Until::Line(line) => (u64::MAX, line.saturating_sub(blank.header_lines)),
        };
        let last_byte = if last_byte == u64::MAX { file.extent() } else { last_byte };
        let mut text = Text {
            read: Some(Passage::default().into()),
            header_checksum: Some(0),
            ..blank.clone()
        };
        self.reader.walk(
            &file.listed,
            Default::default(),
            &[blank.header_bytes],
            |header, _| {
                text.header_checksum = Some(header.checksum);
            },
        )?;
        let bytes = blank.header_bytes..last_byte;
        let Stock { passages, end, next } = self.reader.ask(&Passages {
            file: self.reader.text_of(&file.listed),
            bytes,
            line_end,
            most_lines,
        })?;
        for passage in passages {
            keep_prefix(&mut text);
            extend(&mut text, &passage);
        }
        Ok((text, file.has_more(end, next)))
    }
}
