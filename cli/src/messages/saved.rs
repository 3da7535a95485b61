//! What is wrong with a saved state, or between one and its input. Each follows the name of a file.

use brc_common::Misfit;
use brc_common::saved::ChangedMeaning;
use brc_common::saved::SavedNote;
use brc_common::text::excerpt;

use super::harmless::Shown;
use super::message::{Message, files};
use super::recognition::{doubts, this_command_with};

pub fn note(note: &SavedNote) -> Message {
    match note {
        SavedNote::Copies(names) => Message::Note(format!(
            "{}: a link to another file, or a rotated or packed copy of one, whose rows count once",
            files(names)
        )),
        SavedNote::Claimed(names) => Message::Warning(format!(
            "{}: taken as --new or --counted says; the state remembers that, so leave the flag out from now on",
            files(names)
        )),
        SavedNote::OpenRecord(names) => Message::Warning(format!(
            "{}: a quoted cell is still open at the end, and its row waits for the next run; --final reads it now",
            files(names)
        )),
    }
}

pub fn misfit(misfit: &Misfit) -> String {
    match misfit {
        Misfit::NoState => "this is no state; give --state a file that it made, or one that is not there yet".into(),
        Misfit::Damaged(why) => format!("this is a damaged state, or none: {why}; make it again from its input"),
        Misfit::NewerVersion { found, known } => {
            format!("this state has format version {found}, and this brc reads up to version {known}; upgrade brc")
        }
        Misfit::OtherQuestion { theirs, ours, other } => format!(
            "this state answers another question\n  it has: {theirs}\n  {} has: {ours}\nEach question needs a state of its own.",
            other.as_deref().unwrap_or("this run".as_ref()).shown()
        ),
        Misfit::OtherTypes(other) => format!(
            "this state has the question of {}, but the samples of their inputs gave some column different types; settle it with a cast such as ::TEXT or ::DOUBLE, or with --time-format, and make them again",
            other.shown()
        ),
        Misfit::ChangedMeaning { column, change } => format!(
            "an earlier brc made this state, and new rows cannot join its groups: in {}, {}.\n`brc-coord merge` still prints it, so keep it as the history so far, and give --state another file",
            excerpt(column.as_bytes()),
            match change {
                ChangedMeaning::Spellings => "it told numbers such as 2.5 and 2.50 apart in another way",
                ChangedMeaning::Markers => "it had other rules for when NA and its kin are missing values",
                ChangedMeaning::EmptyTexts => "it took the empty string for NULL",
                ChangedMeaning::Encoding => "it took text in another encoding for Windows-1252",
                ChangedMeaning::Lists => "it took arrays for text",
                ChangedMeaning::Blanks => "it kept the blank after each separator",
                ChangedMeaning::Times => "it had other rules for offsets, and for hours that are added in a zone",
            }
        ),
        Misfit::MissingShards { first, count, has_rival } => format!(
            "its input lacks {}; {}",
            some_of("shard", first, *count),
            match has_rival {
                true => "other states here are shards of another input, as they are if a file, a flag or N changed between their runs",
                false => "run each with --shard, and give it to `merge` too",
            }
        ),
        Misfit::Finished => "this is a finished part, and no state; give `merge` all parts alone, with no --part or --save".into(),
        Misfit::MissingParts { first, count } => {
            format!("its result lacks {}; make each with `merge --part I/N --save FILE`, and give it too", some_of("part", first, *count))
        }
        Misfit::PartTwice { part, other } => format!("part {part} is in {} too; leave one out", other.shown()),
        Misfit::OtherOrigin(other) => format!("this part and {} were made from other states, or with another N; make all parts of the same states, in the same order", other.shown()),
        Misfit::FinishedOtherwise => "this part was finished for another order, limit or format; give --sort, --desc, --per, --limit and --format to `merge --part` too".into(),
        Misfit::ShardTwice { shard, other } => {
            format!("shard {shard} is in {} too, and would be counted twice; leave one out", other.shown())
        }
        Misfit::TextTwice { files: [ours, theirs], other } => format!(
            "the text of {} may be in {} too, as {}, and would then be counted twice; leave one state out, or count growing files with --state. If the two only have the same lines, add both:\n  {}",
            ours.shown(),
            other.shown(),
            theirs.shown(),
            this_command_with(vec!["--new".into(), ours.into()])
        ),
        Misfit::OutOfReach { shard, failure } => format!(
            "shard {shard} began within a record, so its part must be read again, but that failed: {}\nRun `merge` where the input is as the shards saw it; with --save, the result needs it no more.",
            super::failures::failure(failure)
        ),
        Misfit::InDoubt(all) => doubts(all),
        Misfit::NoSuchInput => "--new or --counted names this, but it is not among the inputs".into(),
        Misfit::FewerLines(lines) => format!("--counted names a line past its end, which is line {lines}; leave out the line if all of it is counted"),
        Misfit::NeverStill => {
            "the inputs were rotated again each time that the run looked at them; the state is sound, so run again".into()
        }
        Misfit::Pipe => "a pipe cannot be resumed or sharded, as it can be read only once; give files, or use --save and `merge`".into(),
    }
}

/// `shards 1/8, 2/8 and 3 more`
fn some_of(noun: &str, first: &[brc_common::Shard], count: u32) -> String {
    let names: Vec<_> = first.iter().map(ToString::to_string).collect();
    let more = Some(count as usize - names.len())
        .filter(|&more| more > 0)
        .map(|more| format!(" and {more} more"));
    format!(
        "{noun}{} {}{}",
        if count == 1 { "" } else { "s" },
        names.join(", "),
        more.unwrap_or_default()
    )
}
