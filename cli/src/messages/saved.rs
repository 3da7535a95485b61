//! What is wrong with a saved state, or between one and its input. Each follows the name of a file.

use brc_common::Misfit;

const START_ANEW: &str = "remove the state, and all is read anew";

pub fn misfit(misfit: &Misfit) -> String {
    match misfit {
        Misfit::NoState => "this is no state; give --state a file that it made, or one that is not there yet".into(),
        Misfit::Damaged(why) => format!("this is a damaged state, or none: {why}; make it again from its input"),
        Misfit::NewerVersion { found, known } => {
            format!("this state has format version {found}, and this brc reads up to version {known}; upgrade brc")
        }
        Misfit::OtherQuestion { theirs, ours, other } => format!(
            "this state answers another question\n  it has: {theirs}\n  {} has: {ours}\nEach question needs a state of its own.",
            other.as_deref().unwrap_or("this run".as_ref()).display()
        ),
        Misfit::OtherTypes(other) => format!(
            "this state has the question of {}, but the samples of their inputs gave some column different types; settle it with a cast such as ::TEXT or ::DOUBLE, or with --time-format, and make them again",
            other.display()
        ),
        Misfit::MissingShards { first, count, has_rival } => {
            let names: Vec<_> = first.iter().map(ToString::to_string).collect();
            let more = *count as usize - names.len();
            format!(
                "its input lacks {} {}{}; {}",
                if *count == 1 { "shard" } else { "shards" },
                names.join(", "),
                if more > 0 { format!(" and {more} more") } else { String::new() },
                match has_rival {
                    true => "other states here are shards of another input, as they are if a file, a flag or N changed between their runs",
                    false => "run each with --shard, and give it to `merge` too",
                }
            )
        }
        Misfit::ShardTwice { shard, other } => {
            format!("shard {shard} is in {} too, and would be counted twice; leave one out", other.display())
        }
        Misfit::TextTwice { files: [ours, theirs], other } => format!(
            "the text of {} is in {} too, as {}, and would be counted twice; leave one state out, or read files that only start alike in one run",
            ours.display(),
            other.display(),
            theirs.display()
        ),
        Misfit::OutOfReach { shard, failure } => format!(
            "shard {shard} began within a record, so its part must be read again, but that failed: {}\nRun `merge` where the input is as the shards saw it; with --save, the result needs it no more.",
            super::failures::failure(failure)
        ),
        Misfit::Edited(name) => format!(
            "this was edited: it has only the start, or only the end, of what the state has read{}; restore it or leave it out, or else {START_ANEW}",
            if name.as_os_str().is_empty() { String::new() } else { format!(" of {}", name.display()) }
        ),
        Misfit::Replaced => format!(
            "this is not the text that the state has read under its name, and no input has that text. If it was rotated, give the older file too. If this is all new rows, --allow-replaced adds them. If it was edited, {START_ANEW}"
        ),
        Misfit::ReadOtherwise => format!(
            "its header, its separator or its numbers are now taken otherwise than when the state read its start; give the flags that say how it is written, or else {START_ANEW}"
        ),
        Misfit::Pipe => "a pipe cannot be resumed or sharded, as it can be read only once; give files, or use --save and `merge`".into(),
    }
}
