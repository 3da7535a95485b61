//! A saved state on a disk, in S3, or in this process.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use brc_common::table::records::records;
use brc_common::{Error, Misfit, Problem, Result};
use brc_engine::aggregate::GroupLayout;
use brc_engine::state::Partial;
use brc_proto::saved::{Contents, Cover, Partials, ReadError, next_rows, read_contents};
use brc_proto::v1;
use brc_source::Object;
use brc_source::listing::{Entry, Kind, Lister};
use brc_source::s3::Client;
use brc_source::spill::{Parcel, Store};

use super::snapshot::Snapshot;
use crate::input::map_in_parallel;

/// Later requests grow, so a reader that soon stops has asked for little more than it took.
const FIRST_REQUEST_BYTES: u64 = 256 << 10;

/// Its manifest has been read, and its groups have not. A file is opened for each use, as there may be thousands.
pub struct SavedState {
    pub name: PathBuf,
    storage: Storage,
    pub contents: Contents,
}

enum Storage {
    File,
    Object(Arc<Client>, Object),
    Snapshot(Arc<Snapshot>),
}

impl SavedState {
    /// Those that files, folders, globs and prefixes stand for.
    pub fn open_all(arguments: &[PathBuf]) -> Result<Vec<Self>> {
        let s3 = Arc::new(Client::new(2, || {}));
        let entries =
            Lister { keeps_packed_copies: false, ..Lister::plain(&s3) }.list(arguments)?.entries;
        let open = |_, Entry { name, kind, within, .. }: &Entry| match kind {
            Kind::File if within.is_none() => Self::read(name, Storage::File),
            Kind::Object(object) if within.is_none() => {
                Self::read(name, Storage::Object(s3.clone(), object.clone()))
            }
            _ => Err(Error::io(name, "a state must be a file or an object of its own")),
        };
        let has_objects = entries.iter().any(|entry| matches!(entry.kind, Kind::Object(_)));
        map_in_parallel(&entries, has_objects, open).map_err(|mut error| {
            // The state is an input here, so a file that is not one counts as damaged input and not as a wrong flag.
            if let Problem::Saved(misfit @ Misfit::NoState) = &mut *error.problem {
                *misfit = Misfit::Damaged("it does not start as one does");
            }
            error
        })
    }

    /// `None` if there is no such file.
    pub fn open(name: &Path) -> Result<Option<Self>> {
        match name.metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Ok(found) if !found.is_file() => Err(Error::misfit(name, Misfit::NoState)),
            _ => Self::read(name, Storage::File).map(Some),
        }
    }

    /// `name` is what errors call it.
    pub fn of_snapshot(name: &Path, snapshot: Arc<Snapshot>) -> Result<Self> {
        Self::read(name, Storage::Snapshot(snapshot))
    }

    fn read(name: &Path, storage: Storage) -> Result<Self> {
        let size = match &storage {
            Storage::File => name.metadata().map_err(|error| Error::io(name, error))?.len(),
            Storage::Object(_, object) => object.size,
            Storage::Snapshot(snapshot) => snapshot.size,
        };
        let contents = read_contents(size, |bytes| stored(name, &storage, bytes));
        Ok(Self {
            contents: contents.map_err(|fault| explain(name, fault))?,
            name: name.into(),
            storage,
        })
    }

    /// Each call gives the next partial of some of its blocks.
    pub(crate) fn partials<'a>(
        &'a self,
        section: v1::Section,
        schema: &'a GroupLayout,
    ) -> Result<impl FnMut() -> Result<Option<Partial>> + use<'a>> {
        let v1::Blocks { start, end, .. } = section.blocks.unwrap_or_default();
        let stored = stored(&self.name, &self.storage, start..end)
            .map_err(|error| Error::io(&self.name, error))?;
        let mut partials = Partials::new(stored, &self.contents, section, schema);
        Ok(move || partials.read().map_err(|fault| explain(&self.name, fault)))
    }

    /// The first blocks of a finished part, until they have so many rows.
    pub(crate) fn first_rows(&self, wanted: usize, store: &Arc<Store>) -> Result<Vec<Parcel>> {
        let (mut left, mut blocks, mut count) = (self.contents.pieces[0].blocks, Vec::new(), 0);
        let mut stored = stored(&self.name, &self.storage, left.start..left.end)
            .map_err(|error| Error::io(&self.name, error))?;
        while count < wanted
            && let Some(block) =
                next_rows(&mut stored, &mut left).map_err(|fault| explain(&self.name, fault))?
        {
            count += records(&block).count();
            blocks.push(store.keep(block)?);
        }
        Ok(blocks)
    }

    /// What it has counted, unless it lacks shards.
    pub fn cover(&self) -> Option<&Cover> {
        self.contents
            .pieces
            .first()
            .filter(|piece| self.contents.pieces.len() == 1 && piece.shards.is_none())
    }

    /// What one of its pieces has counted. Of the heads of its files, version 1 kept only the plan's names.
    pub(crate) fn cover_of(&self, piece: &Cover) -> Cover {
        let (mut cover, names) = (piece.clone(), &self.contents.plan.columns);
        if let Some(text) = piece.texts.first().filter(|_| self.contents.version == 1) {
            let column =
                |name: &String| v1::HeadColumn { name: name.clone(), ..v1::HeadColumn::default() };
            let columns = names.iter().map(column).collect();
            cover.heads.push(v1::Head { file: text.name.clone(), header: names.clone(), columns });
        }
        cover
    }

    /// Whether no file had any rows, so that nothing has shown what its question means.
    pub(crate) fn is_blank(&self) -> bool {
        self.contents.pieces.iter().all(|piece| piece.texts.is_empty() && piece.shards.is_none())
    }
}

fn stored<'a>(
    name: &Path,
    storage: &'a Storage,
    bytes: Range<u64>,
) -> io::Result<Box<dyn Read + 'a>> {
    Ok(match storage {
        Storage::Object(s3, object) => Box::new(s3.browse(object, bytes, FIRST_REQUEST_BYTES)),
        Storage::Snapshot(snapshot) => Box::new(snapshot.read(bytes)),
        Storage::File => {
            let mut file = File::open(name)?;
            file.seek(SeekFrom::Start(bytes.start))?;
            Box::new(BufReader::new(file.take(bytes.end - bytes.start)))
        }
    })
}

fn explain(name: &Path, error: ReadError) -> Error {
    match error {
        ReadError::Io(error) => Error::io(name, error),
        ReadError::Misfit(misfit) => Error::misfit(name, misfit),
    }
}
