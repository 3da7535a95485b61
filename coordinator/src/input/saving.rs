//! Opens an input whose files must be told apart: one that a state is saved of, or one on several hosts.
//!
//! One that goes on from a state leaves some files unopened.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use brc_common::{Cause, Problem, Result, hosted};
use brc_inquiry::{Listed, is_untouched, path_of};
use brc_proto::v1::{Holder, Text};
use brc_source::decode::Decoding;
use brc_source::listing::unpacked_name;

use super::Input;
use super::context::{Context, Options};
use super::member::Member;
use super::open::Opener;
use super::reader::Reader;
use super::sample::{are_of_different_folders, hash_of_folders};
use super::sight::{Change, Sight};

/// This many unchanged files are opened anyway, since binding the question needs the heads of some files.
const UNTOUCHED_FILES_TO_SNIFF: usize = 8;

/// Which files the arguments stood for.
#[derive(Default)]
pub struct Census {
    /// Each with its member, if it was opened.
    listed: Vec<(Arc<Listed>, Option<usize>)>,
    /// The names that are left out because another name stands for the same text.
    pub doubles: Vec<PathBuf>,
    sight: Sight,
}

/// Opens the listed files, and returns their census with the result of [`Opener::open_all`]. `counted` has the texts of
/// the state that is resumed.
pub fn open_all(
    arguments: &[PathBuf],
    mut listed: Vec<Listed>,
    counted: &[Text],
    context: &Context,
    opener: &Opener,
) -> Result<(Census, (Vec<Member>, u64))> {
    let mut census = Census::default();
    if context.options.is_resumed() {
        census.sight = Sight::of(arguments, &listed);
    }
    if context.options.is_resumed() || context.options.fleet.is_some() {
        census.doubles = drop_doubles(&mut listed, context)?;
    }
    let are_left = leave_untouched(&mut listed, counted);
    let to_open = listed.iter().zip(&are_left).filter(|(_, is_left)| !**is_left);
    let (mut members, ruled_out) =
        opener.open_all(to_open.map(|(file, _)| &file.entry).collect())?;

    // The members are in the order of the listing, less the files that were left or ruled out.
    let mut opened = members.iter_mut().enumerate().peekable();
    for (mut file, is_left) in listed.into_iter().zip(are_left) {
        let member = opened.next_if(|(_, member)| !is_left && member.name == file.entry.name);
        let index = member.map(|(index, member)| {
            file.encoding = member.stored().and_then(|stored| stored.encoding());
            let archive_hash = member.stored().and_then(|stored| stored.archive_hash());
            member
                .text
                .iter_mut()
                .for_each(|text| text.holders = vec![Holder { archive_hash, ..file.holder() }]);
            index
        });
        census.listed.push((file.into(), index));
    }
    Ok((census, (members, ruled_out)))
}

impl Input {
    /// An input with no files, for callers that need only its [reader](Self::reader).
    pub(crate) fn empty(options: Options) -> Self {
        Self::of(Context::new(options, Decoding::default()), Vec::new(), 0)
    }

    /// Each file with its index among the members, if it was opened. There are none unless they must be told apart.
    pub(crate) fn listed(&self) -> impl Iterator<Item = (&Arc<Listed>, Option<usize>)> {
        self.census.listed.iter().map(|(file, member)| (file, *member))
    }

    pub(crate) fn reader(&self) -> Reader<'_> {
        Reader(&self.context)
    }

    /// What has happened to the files of a resumed run since they were listed.
    pub(crate) fn change_since_listing(&self) -> Change {
        self.census.sight.change_since(self.options())
    }
}

/// Takes out each file that an earlier name stands for too, and each archive that is still being made of
/// another input. Returns their names.
fn drop_doubles(listed: &mut Vec<Listed>, context: &Context) -> Result<Vec<PathBuf>> {
    let by_path: HashMap<&Path, &Listed> = listed.iter().map(|file| (&*file.path, file)).collect();
    let (mut by_id, mut is_double) = (HashMap::<_, Vec<&Listed>>::new(), Vec::new());
    for file in listed.iter() {
        let folders = |own: &Listed| hash_of_folders(&own.entry.name);
        // Hard links under `day=1` and `day=2` have different rows.
        let has_same_rows = |other: &&Listed| {
            hosted::path(&other.path) == hosted::path(&file.path)
                || !are_of_different_folders(folders(other), folders(file))
        };
        let site = context
            .options
            .fleet
            .zip(hosted::host(&file.path))
            .and_then(|(fleet, host)| fleet.site(host));
        let namesakes = by_id.entry((site.map(|site| &site.machine), file.id())).or_default();
        let unpacked = unpacked_name(&file.path).and_then(|path| by_path.get(&*path).copied());
        is_double.push(match unpacked {
            _ if namesakes.iter().any(has_same_rows) => true,
            Some(unpacked) if file.stamp.is_some() && context.options.is_resumed() => {
                is_being_packed(unpacked, file, Reader(context))?
            }
            _ => false,
        });
        namesakes.push(file);
    }
    let mut is_double = is_double.into_iter();
    let doubles = listed.extract_if(.., |_| is_double.next() == Some(true));
    Ok(doubles.map(|file| file.entry.name).collect())
}

/// Whether `archive` breaks off, and has only the start of `unpacked` up to there.
///
/// A packer that has finished backdates the archive to the original's time, so such an archive need not be read.
fn is_being_packed(unpacked: &Listed, archive: &Listed, reader: Reader) -> Result<bool> {
    if archive.identity.modified < archive.identity.born.unwrap_or(i64::MIN) {
        return Ok(false);
    }
    match reader.start_of(unpacked, archive, u64::MAX) {
        Ok(_) => Ok(false),
        Err(error) => match &*error.problem {
            Problem::Failure(failure)
                if matches!(failure.cause, Cause::ArchiveCutShort(_))
                    && failure.file.as_ref() == Some(&archive.entry.name) =>
            {
                Ok(true)
            }
            _ => Err(error),
        },
    }
}

/// Whether a state has counted all that a file had when it was last seen.
pub fn is_finished(holder: &Holder, text: &Text) -> bool {
    let end = text.header_bytes + text.read.as_ref().map_or(0, |read| read.bytes);
    holder.has_no_more && holder.held.is_some_and(|held| held.bytes <= end)
}

/// For each file, whether it is left unopened, as it is just as it was when the state counted all of it.
fn leave_untouched(listed: &mut [Listed], counted: &[Text]) -> Vec<bool> {
    let holders = counted.iter().flat_map(|text| text.holders.iter().map(move |own| (own, text)));
    let finished =
        holders.filter(|(holder, text)| !holder.is_replaced && is_finished(holder, text));
    let by_path: HashMap<_, _> =
        finished.map(|(holder, _)| (path_of(&holder.path), holder)).collect();
    let mut count = 0;
    let is_left = |file: &mut Listed| {
        let is_as_it_was = |holder: &&&Holder| {
            holder.identity.as_ref().is_some_and(|earlier| is_untouched(earlier, &file.identity))
        };
        let Some(holder) = by_path.get(&*file.path).filter(is_as_it_was) else { return false };
        file.read_as(holder);
        count += 1;
        count > UNTOUCHED_FILES_TO_SNIFF
    };
    listed.iter_mut().map(is_left).collect()
}
