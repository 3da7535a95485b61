//! Finds the texts that a state has counted among today's files, whatever those are named and however they are packed.
//!
//! A file *holds* a text if its first bytes have that text's length and checksum. That alone does not make it
//! the file that was counted, as two hosts may log the same lines. So each file starts as new, and these steps
//! may give it another verdict:
//!
//! | Step | Finds |
//! |---|---|
//! | `identity` | The very files that were counted, if they still hold their texts |
//! | `copies` | A file that lies beside its own archive |
//! | `succession` | For a text whose file is gone or cut, the file that it went to |
//! | `copies` | Rotated copies of a log that still has their text |
//! | `succession` | Copies that lack the end of a text, and whose log is cut |
//! | `copies` | Copies under names that no rule of rotation explains, but that start as their log's does |
//! | `doubts` | New text that may be counted text all the same, which is refused unless the user says which it is |
//! | `arrangement` | What is to be read, and in which order |
//!
//! With `--each-host`, `hosts` takes these steps for each host by itself, once `renames` has found its texts.

mod arrangement;
mod claims;
mod copies;
mod doubts;
mod hosts;
mod identity;
mod renames;
mod resemblance;
mod succession;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use brc_common::saved::{Claim, Doubt};
use brc_common::{Note, Result};
use brc_proto::v1::{Holder, Identity, Prefix, Text};
pub use claims::check_claims;
pub use copies::may_be_copy;
pub use hosts::recognize;

use super::landmarks::is_periodic;
use super::proof::{self, end_of};
use super::trace::Trace;
use crate::input::{FileId, Input, Listed, LogName, Reader, Whereabouts, map_in_parallel, path_of};

/// How many other files are checked for a text. If one starts with it too, it is a common start such as a banner.
const WITNESSES: usize = 4;

#[derive(Default)]
pub struct Recognized {
    pub trace: Trace,
    /// For each text of the state, its old first place and its new one.
    pub moves: Vec<(u64, u64)>,
    pub notes: Vec<Note>,
    /// Some input has all of a counted text, and is read as it was then.
    pub has_counted_file: bool,
}

/// A file or an object.
struct File<'a> {
    listed: Arc<Listed>,
    name: LogName,
    role: Role<'a>,
    /// Hashes of its first lines.
    start: Cow<'a, [Prefix]>,
    claim: Option<Claim>,
    verdict: Verdict,
    /// The file holds a counted text, but its name is unrelated to the name that the text had.
    is_renamed_freely: bool,
}

enum Role<'a> {
    Opened(Opened<'a>),
    /// An input that has no rows, or none that the question can use.
    Rowless,
    /// An input that was not opened, as the state has counted all of it.
    Untouched,
    /// A counted file that is no input of this run.
    Bystander,
}

#[derive(Clone, Copy)]
struct Opened<'a> {
    /// Its index among the members of the input.
    member: usize,
    /// The state's entry for this file, with none of its rows counted yet.
    blank: &'a Text,
    /// Where its rows end. Only unpacking shows that of a packed file.
    rows_end: Option<u64>,
    header_lines: u64,
    line_end: u8,
    archive_hash: Option<u64>,
    /// Its last line has no end yet, and waits.
    is_unfinished: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Verdict {
    New,
    /// It has the part `held` of a counted text. If that is all of it, rows may follow.
    Holds {
        text: usize,
        held: Prefix,
        has_more: bool,
    },
    /// The whole file, whose length and checksum are `held`, equals the start of the file `original`.
    CopyOf {
        original: usize,
        held: Prefix,
    },
}

/// Files whose verdicts lead to one text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Lineage {
    Counted(usize),
    /// A new text, identified by the index of the file that it is read from.
    New(usize),
}

struct Recognition<'a> {
    reader: Reader<'a>,
    input_ids: HashSet<FileId<'a>>,
    /// The inputs in their order, and then the bystanders that were worth a look.
    files: Vec<File<'a>>,
    texts: Vec<Text>,
    /// For each text, what has become of the files that held it.
    fates: Vec<Fate>,
    whereabouts: Whereabouts<'a>,
    /// By the file that each is about.
    doubts: HashMap<usize, Doubt>,
    /// For each file in doubt, the lost texts that it may be.
    resembled: HashMap<usize, Vec<usize>>,
    /// The copies that no earlier run has told of.
    new_copies: Vec<usize>,
    /// The files, by each hash of their first lines.
    by_start: OnceLock<HashMap<Prefix, Vec<usize>>>,
}

#[derive(Clone, Default)]
struct Fate {
    /// A file that has all of it.
    holder: Option<usize>,
    /// An input has some of it, or all.
    is_among_inputs: bool,
    /// Its holders that are no inputs, but are still on the disk.
    elsewhere: Vec<Elsewhere>,
    /// Its file has been looked for, and read if need be.
    was_sought: bool,
}

#[derive(Clone)]
struct Elsewhere {
    /// Its index among the holders of its text.
    holder: usize,
    path: PathBuf,
    now: Identity,
}

impl<'a> File<'a> {
    fn new(listed: Arc<Listed>, role: Role<'a>, claim: Option<Claim>) -> Self {
        let start = match &role {
            Role::Opened(opened) => Cow::Borrowed(&opened.blank.start[..]),
            Role::Rowless | Role::Untouched | Role::Bystander => Cow::default(),
        };
        Self {
            name: LogName::of(&listed.path),
            listed,
            role,
            start,
            claim,
            verdict: Verdict::New,
            is_renamed_freely: false,
        }
    }

    fn opened(&self) -> Option<Opened<'a>> {
        if let Role::Opened(opened) = self.role { Some(opened) } else { None }
    }

    /// Whether it has rows, of which none is known to be counted.
    fn is_new(&self) -> bool {
        self.verdict == Verdict::New && self.opened().is_some()
    }

    /// The same, if the user has not said that it is new.
    fn may_be_known(&self) -> bool {
        self.is_new() && self.claim != Some(Claim::New)
    }

    fn is_input(&self) -> bool {
        !matches!(self.role, Role::Bystander)
    }

    /// How much of its text can have rows.
    fn extent(&self) -> u64 {
        self.opened().and_then(|own| own.rows_end).unwrap_or(u64::MAX)
    }

    /// Whether rows follow its first `bytes`, after which comes the byte `next`.
    fn has_more(&self, bytes: u64, next: Option<u8>) -> bool {
        next.is_some() && bytes < self.extent() && self.opened().is_some()
    }

    fn shown_name(&self) -> PathBuf {
        self.listed.entry.name.clone()
    }
}

fn is_whole_holder(holder: &Holder, text: &Text) -> bool {
    holder.held.is_none_or(|held| held.bytes >= end_of(text))
}

fn holder_path(holder: &Holder) -> &Path {
    path_of(&holder.path)
}

impl<'a> Recognition<'a> {
    /// `listed` are the files of one host, as [`Input::listed`] gives them.
    fn new(
        input: &'a Input,
        listed: &[(&'a Arc<Listed>, Option<usize>)],
        mut texts: Vec<Text>,
        claims: &HashMap<PathBuf, Claim>,
    ) -> Self {
        let file = |&(listed, member): &(&Arc<Listed>, Option<usize>)| {
            let opened = member.and_then(|index| {
                let own = &input.members()[index];
                let stored = own.stored().filter(|stored| stored.length() > 0)?;
                Some(Opened {
                    member: index,
                    blank: own.text.as_deref().filter(|text| !text.start.is_empty())?,
                    rows_end: stored.rows_end(),
                    header_lines: own.skipped_lines,
                    line_end: own.layout.as_ref()?.dialect.line_end,
                    archive_hash: stored.archive_hash(),
                    is_unfinished: own.is_unfinished,
                })
            });
            let role = opened.map_or(Role::Rowless, Role::Opened);
            File::new(listed.clone(), role, claims.get(&listed.path).copied())
        };
        // Version 1 knew a file only by the name that it was given.
        for text in texts.iter_mut().filter(|text| text.holders.is_empty() && !text.name.is_empty())
        {
            let name = path_of(&text.name);
            let real = name
                .parent()
                .and_then(|folder| Some(folder.canonicalize().ok()?.join(name.file_name()?)));
            let path = real.as_deref().unwrap_or(name).as_os_str().as_bytes().into();
            text.holders.push(Holder { path, ..Holder::default() });
        }
        Self {
            reader: input.reader(),
            input_ids: listed.iter().map(|(file, _)| file.id()).collect(),
            files: listed.iter().map(file).collect(),
            fates: vec![Fate::default(); texts.len()],
            texts,
            whereabouts: Whereabouts::new(input.reader()),
            doubts: HashMap::new(),
            resembled: HashMap::new(),
            new_copies: Vec::new(),
            by_start: OnceLock::new(),
        }
    }

    /// Gives every file its verdict, and raises the doubts that remain.
    fn judge_all(&mut self, allows_replaced: bool) -> Result<()> {
        self.match_identities()?;
        self.locate_the_others()?;
        if self.files.iter().any(File::is_new) {
            self.join_twins()?;
            self.match_successors()?;
            self.join_rotated_copies()?;
            self.match_cut_copies()?;
            self.join_suffixed_copies()?;
        }
        self.raise_doubts(allows_replaced)
    }

    fn is_remote(&self) -> bool {
        self.reader.is_remote() || self.files.iter().any(|file| file.listed.stamp.is_none())
    }

    /// The indexes of the files that pass a test.
    fn files_that(&self, test: impl Fn(&File<'a>) -> bool) -> Vec<usize> {
        (0..self.files.len()).filter(|&index| test(&self.files[index])).collect()
    }

    /// Does some reading for each item, on several threads.
    fn read_for<T: Sync, R: Send>(
        &self,
        items: &[T],
        read: impl Fn(&T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        map_in_parallel(items, self.is_remote(), |_, item| read(item))
    }

    /// Gives a file the verdict that it has `held` of a counted text.
    fn assign(&mut self, index: usize, text: usize, held: Prefix, has_more: bool) {
        let (file, fate) = (&mut self.files[index], &mut self.fates[text]);
        file.verdict = Verdict::Holds { text, held, has_more };
        if file.start.is_empty() {
            let start = self.texts[text].start.iter().filter(|prefix| prefix.bytes <= held.bytes);
            file.start = start.copied().collect();
        }
        fate.is_among_inputs |= file.is_input();
        if held.bytes >= end_of(&self.texts[text]) && (fate.holder.is_none() || has_more) {
            fate.holder = Some(index);
        }
    }

    /// The file that a copy, or a copy of a copy, was made of. Any other file is its own.
    fn original_of(&self, mut file: usize) -> usize {
        while let Verdict::CopyOf { original, .. } = self.files[file].verdict {
            file = original;
        }
        file
    }

    fn lineage_of(&self, file: usize) -> Lineage {
        let original = self.original_of(file);
        match self.files[original].verdict {
            Verdict::Holds { text, .. } => Lineage::Counted(text),
            Verdict::New | Verdict::CopyOf { .. } => Lineage::New(original),
        }
    }

    /// The inputs whose first lines have this hash.
    fn files_starting_with(&self, prefix: Option<&Prefix>) -> &[usize] {
        let by_start = self.by_start.get_or_init(|| {
            let mut by_start = HashMap::<_, Vec<_>>::new();
            for (index, file) in self.files.iter().enumerate() {
                file.start
                    .iter()
                    .for_each(|&prefix| by_start.entry(prefix).or_default().push(index));
            }
            by_start
        });
        prefix.and_then(|prefix| by_start.get(prefix)).map_or(&[], Vec::as_slice)
    }

    /// Whether a text may well be written twice, so that a file that starts with it need not be its copy.
    ///
    /// That is so if the text only repeats a few lines, or if a file that passes `is_witness` starts with it too, as
    /// all logs do with a banner. `text` gives its first rows, and `all` its length and checksum.
    fn is_commonplace(
        &self,
        text: &Text,
        all: Prefix,
        is_witness: impl Fn(usize) -> bool,
    ) -> Result<bool> {
        if is_periodic(&text.first_rows)
            && (text.last_rows.is_empty() || is_periodic(&text.last_rows))
        {
            return Ok(true);
        }
        let relatives = self.files_starting_with(text.start.last()).iter().copied();
        let mut is_shared = false;
        for witness in relatives.filter(|&file| is_witness(file)).take(WITNESSES) {
            self.reader.walk(
                &self.files[witness].listed,
                Prefix::default(),
                &[all.bytes],
                |read, _| {
                    is_shared |= read.checksum == all.hash;
                },
            )?;
        }
        Ok(is_shared)
    }

    /// The part of a file that is the counted text, and the byte that follows, if the file holds it.
    fn find_text(&self, file: &Listed, text: &Text) -> Result<Option<(Prefix, Option<u8>)>> {
        let mut found = None;
        self.reader.walk(file, Prefix::default(), &[end_of(text)], |read, next| {
            let held = Prefix { bytes: read.bytes, hash: read.checksum };
            found = (proof::is_same(text, read) && proof::ends_line(read, next))
                .then_some((held, next));
        })?;
        Ok(found)
    }

    /// Whether a file that `holder` stands for was a rotated log, which rotation may have deleted in its turn.
    fn may_have_aged_out(&self, holder: &Holder, live_stems: &HashSet<&[u8]>) -> bool {
        let name = LogName::of(holder_path(holder));
        name.is_rotated() && live_stems.contains(&name.stem[..])
    }
}
