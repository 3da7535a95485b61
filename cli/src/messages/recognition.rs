//! Why a state cannot tell whether it has counted a file, and the commands that say so.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use brc_common::saved::{Doubt, Why};
use brc_common::text::plural;

use super::harmless::Shown;

/// At most this many files get an explanation. The suggested commands still name them all.
const FILES_TO_EXPLAIN: usize = 5;

/// Explains the doubts, and suggests commands that settle them. The caller puts the first file's name in front.
pub fn doubts(doubts: &[Doubt]) -> String {
    let mut lines = Vec::new();
    for (index, Doubt { file, why, .. }) in doubts.iter().enumerate().take(FILES_TO_EXPLAIN) {
        let name = if index == 0 { String::new() } else { format!("{}: ", file.shown()) };
        lines.push(name + &reason(why));
    }
    let more = doubts.len().saturating_sub(FILES_TO_EXPLAIN) as u64;
    lines.extend(
        (more > 0).then(|| format!("The same doubt holds for {}.", plural(more, "more file"))),
    );

    let found = doubts.iter().filter_map(|doubt| match &doubt.why {
        Why::Replaced { now } => now.as_deref(),
        _ => None,
    });
    let found: Vec<OsString> = found.map(|name| brc_common::hosted::path(name).into()).collect();
    if !found.is_empty() {
        lines.push(format!(
            "If that was a rotation, give the older file too:\n  {}",
            this_command_with(found)
        ));
    }
    let may_be_new = doubts.iter().filter(|doubt| doubt.why != Why::ReadOtherwise);
    let new: Vec<OsString> =
        may_be_new.flat_map(|doubt| ["--new".into(), doubt.file.clone().into()]).collect();
    if !new.is_empty() {
        lines
            .push(format!("If the rows in doubt are new, add them:\n  {}", this_command_with(new)));
    }
    for Doubt { file, surplus_lines, .. } in doubts.iter().filter(|own| own.surplus_lines > 0) {
        lines.push(format!(
            "{} has {} more, up to its last counted row, than the counted text had. If those are new rows, move them to a file of their own and run again, or the next command loses them.",
            file.shown(),
            plural(*surplus_lines, "line")
        ));
    }
    let counted = doubts.iter().flat_map(|Doubt { file, counted_lines, .. }| {
        let mut value = OsString::from(file);
        counted_lines.iter().for_each(|lines| value.push(format!(":{lines}")));
        ["--counted".into(), value]
    });
    let up_to = match doubts.iter().any(|doubt| doubt.counted_lines.is_some()) {
        true => " up to the line after the colon",
        false => "",
    };
    lines.push(format!(
        "If they are counted already{up_to}, pass over them:\n  {}",
        this_command_with(counted.collect())
    ));
    lines.extend((!up_to.is_empty()).then(|| {
        "That line is where the counted text would end; change it if the new rows start elsewhere. New rows above counted ones must first be moved to a file of their own.".into()
    }));
    lines.extend(
        (doubts.len() > 1)
            .then(|| "If that differs from file to file, give each its own flag.".into()),
    );
    if doubts.iter().any(|doubt| matches!(doubt.why, Why::Edited | Why::Resembles(_))) {
        lines.push("A state cannot take a row back: a corrected row keeps the value that it was counted with.".into());
    }
    lines.join("\n")
}

fn reason(why: &Why) -> String {
    match why {
        Why::Edited => "this was edited: it has some of the text that the state has counted of it, but not all".into(),
        Why::Replaced { now: Some(now) } => format!(
            "the text that the state has counted under this name is now in {}, which is no input and may have more rows, as may any file that was rotated after it; a glob such as 'app.log*' gives them all",
            now.shown()
        ),
        Why::Replaced { now: None } => {
            "this is not the text that the state has counted under its name, and no input has that text. If it was rotated, give the older file too, with a glob such as 'app.log*'. If each run finds a new file under this name, give --allow-replaced".into()
        }
        Why::Resembles(other) => format!(
            "this has rows of {}, which the state has counted and which is gone; it may have been joined, split or rewritten",
            name(other)
        ),
        Why::RotatedOtherwise(other) => format!(
            "this is named as if {} had been rotated to it, but it does not have the text that the state has counted of that; the rotation may have rewritten it. If the log was rotated more than once, give all of its older files too",
            name(other)
        ),
        Why::PerhapsPart(other) => format!("this is new just as {} was split, and may be a part of it", name(other)),
        Why::StartsAlike(other) => format!(
            "this starts with all that the state has counted of {}, so it is that file, or else it only has the same lines",
            name(other)
        ),
        Why::PerhapsCopy(other) => format!(
            "{} starts with all of this, so this is a copy that adds nothing. Or else that log was cut and has written the same lines again, and then they are new",
            name(other)
        ),
        Why::UnlikeTwin(other) => {
            format!("this is named as {} is, but for its packing, and yet their texts differ", name(other))
        }
        Why::ReadOtherwise => {
            "its header, its separator or its numbers are now taken otherwise than when the state counted its start. Flags such as --delimiter and --header have it read as it was then".into()
        }
    }
}

/// A file's name for a message. It may be empty, as version 1 states forgot a name once another file had taken it.
fn name(path: &Path) -> String {
    if path.as_os_str().is_empty() { "an earlier file".into() } else { path.shown() }
}

/// The command line of this process with some more arguments, as a shell takes it.
pub fn this_command_with(more: Vec<OsString>) -> String {
    let mut words: Vec<_> = std::env::args_os().collect();
    let end = words.iter().position(|word| word == "--").unwrap_or(words.len());
    words.splice(end..end, more.iter().map(|word| brc_common::hosted::spelled(word.as_ref())));
    words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ")
}

fn quoted(word: &OsStr) -> String {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_./:,=+@%".contains(byte);
    match word.to_str() {
        Some(text) if !text.is_empty() && text.as_bytes().iter().all(is_plain) => text.into(),
        Some(text) if Path::new(word).shown() == text => {
            format!("'{}'", text.replace('\'', r"'\''"))
        }
        // A message has no control characters, and only this form of quoting can spell them.
        _ => format!("$'{}'", word.as_bytes().escape_ascii()),
    }
}
