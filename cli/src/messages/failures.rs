//! Why input could not be read, or a limit was passed.

use std::io;

use brc_common::text::excerpt;
use brc_common::{Cause, Failure, Foreign, Trouble};

use super::harmless::Shown;

pub fn failure(Failure { file, worker, cause: why }: &Failure) -> String {
    let worker = worker.as_ref().map(|worker| format!("worker {worker}: "));
    let file = file.as_ref().map(|file| format!("{}: ", file.shown()));
    [worker, file, Some(cause(why))].into_iter().flatten().collect()
}

fn cause(why: &Cause) -> String {
    const OTHER_COPY: &str =
        "it changed, or this worker has another copy (for a growing log, use --allow-growth)";
    const SPILL_ELSEWHERE: &str = "give --temp-dir a folder with room, or raise --memory-limit";
    match why {
        Cause::System(said) => said.clone(),
        Cause::DoubtfulTotal { row, lines } => super::doubts::total(row, *lines),
        Cause::NotRegularFile => "not a regular file".into(),
        Cause::NoFiles => "no files were found there".into(),
        Cause::OnNoHost => {
            "no host has such a file; put a glob in quotes, so that each host expands it; ~ and {a,b} are not expanded, and a relative path starts in the worker's folder".into()
        }
        Cause::LinkLoop => "a loop of links".into(),
        Cause::BadGlob(reason) => format!("there is no such file, and it is not a glob: {reason}"),
        Cause::StoredTwice(other) => format!(
            "this and {} differ, though their names say that one was packed from the other; if one is a stale or unfinished copy, remove it, and to read both, name each as an argument",
            std::path::Path::new(other).shown()
        ),

        Cause::Changed => {
            "it changed during the run; for a log that is only appended to, use --allow-growth"
                .into()
        }
        Cause::CutShort => "it was cut short, or could not be read, during the run".into(),
        Cause::OtherSize { worker, coordinator } => {
            format!("it has {worker} bytes here and {coordinator} at the coordinator; {OTHER_COPY}")
        }
        Cause::OtherContent => format!("its content differs from the coordinator's; {OTHER_COPY}"),

        Cause::OutsideRoot(root) => format!("not beneath the worker's --root, {root}"),
        Cause::NoRoot => "the worker has no --root, so it reads no files".into(),
        Cause::OutsidePrefixes => "not beneath any --allow-s3 prefix of the worker".into(),

        Cause::Foreign(kind) => foreign(*kind),
        Cause::ArchiveCutShort(format) => format!("the {format} archive is cut short"),
        Cause::Damaged { format, damage } => {
            format!("cannot unpack the {format} archive: {}", cause(damage))
        }
        Cause::WrongChecksum => "it fails its checksum".into(),
        Cause::BytesAfterArchive => "there are other bytes after its last member".into(),
        Cause::UnlistedMembers => {
            "it has two members of one name, or bytes that its directory does not list".into()
        }
        Cause::UnreadableMember(name) => format!(
            "{} is encrypted, or packed in another way than by deflate; unzip it first",
            excerpt(name.as_bytes())
        ),
        Cause::WindowTooLarge(bytes) => {
            let mebibytes = bytes.div_ceil(1 << 20);
            format!(
                "it needs a window of {mebibytes} MiB to be unpacked; give a --memory-limit of {}MiB or more, or pack it without --long",
                2 * mebibytes
            )
        }
        Cause::DictionaryTooLarge => {
            "its dictionary needs more than half of the memory limit; raise --memory-limit".into()
        }

        Cause::Request { answer, trouble } => format!("{answer}{}", request_cure(*trouble)),
        Cause::ObjectChanged => "it changed during the run".into(),
        Cause::WrongBytesServed => "the server sent other bytes than were asked for".into(),
        Cause::NoEtag => "the server gives no ETag, so a change could go unnoticed".into(),
        Cause::BuiltWithoutS3 => "this brc was built without its `s3` feature".into(),

        Cause::MemoryLimit(limit) => format!(
            "the run needs more than the memory limit of {limit} bytes, and --temp-dir none forbids spilling; raise --memory-limit, or give --temp-dir a folder"
        ),
        &Cause::NoRoom(brc_common::NoRoom { need, bytes, limit }) => format!(
            "{} at least {} MiB of memory, which is more than half of the limit of {} MiB; raise --memory-limit",
            match need {
                brc_common::Need::Question => "so many columns, expressions and patterns need",
                brc_common::Need::LongValue => "a key or a value is so long that it needs",
                brc_common::Need::Files => "so many files need",
                brc_common::Need::ParquetColumns => "Parquet with so many columns needs",
            },
            bytes.div_ceil(1 << 20),
            limit >> 20,
        ),
        Cause::CannotSpill(said) => format!("cannot spill here: {said}; {SPILL_ELSEWHERE}"),
        Cause::SpillDamaged => {
            format!("cannot spill here: it gave back other bytes; {SPILL_ELSEWHERE}")
        }
        Cause::WorkersOutOfMemory => "the local workers ran out of memory".into(),
        Cause::NoKernel(kernel) => {
            format!("this CPU cannot run the {kernel} kernel; use --kernel auto")
        }
    }
}

fn request_cure(trouble: Trouble) -> &'static str {
    match trouble {
        Trouble::Busy => "; it stayed busy for minutes, so try again later or with fewer workers",
        Trouble::NotFound => "",
        Trouble::BadKey => "; rename that key, or give a prefix that leaves it out",
        Trouble::NoCredentials => {
            "; no credentials were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_SKIP_SIGNATURE=true for a public bucket"
        }
        Trouble::Other => "; check the credentials, AWS_REGION and AWS_ENDPOINT_URL",
    }
}

pub fn foreign(kind: Foreign) -> String {
    let packed = |format, unpack| {
        format!(
            "this is compressed by {format}, which brc does not unpack; pipe it in, as in: {unpack} FILE | brc-coord run -"
        )
    };
    let binary =
        |format| format!("this is {format}, not text; export its rows as CSV or JSON lines");
    let unmarked =
        |name| format!("this looks like UTF-16 without a byte-order mark; give --encoding {name}");
    match kind {
        Foreign::Utf32 => "this is UTF-32 text; convert it to UTF-8 with iconv".into(),
        Foreign::Utf16Le => unmarked("utf-16le"),
        Foreign::Utf16Be => unmarked("utf-16be"),
        Foreign::CompressedTwice => "this is compressed twice; unpack it once, into a pipe to `brc-coord run -`".into(),
        Foreign::Lz4 => packed("lz4", "lz4 -dc"),
        Foreign::Lzop => packed("lzop", "lzop -dc"),
        Foreign::Lzip => packed("lzip", "lzip -dc"),
        Foreign::Lzw => packed("compress (.Z)", "gzip -dc"),
        Foreign::Snappy => "this is compressed by Snappy, which brc does not unpack; unpack it first".into(),
        Foreign::SevenZip => "this is a 7z archive; unpack it, and give its folder".into(),
        Foreign::Rar => "this is a RAR archive; unpack it, and give its folder".into(),
        Foreign::Tar => "this is a tar archive; unpack it, and give its folder. If it holds one file, pipe that in: tar -xOf FILE | brc-coord run -".into(),
        Foreign::Spreadsheet => {
            "this is a spreadsheet or a zip archive; save it as CSV, or give the archive as a file whose name ends in .zip".into()
        }
        Foreign::Parquet => binary("a Parquet file"),
        Foreign::Arrow => binary("an Arrow file"),
        Foreign::Orc => binary("an ORC file"),
        Foreign::Avro => binary("an Avro file"),
        Foreign::Sqlite => binary("an SQLite database"),
        Foreign::Pdf => "this is a PDF document, not text".into(),
    }
}

/// Why a worker could not move cached input onto huge pages.
pub fn not_collapsed(worker: &str, errno: i32) -> String {
    let error = io::Error::from_raw_os_error(errno);
    let reason = match error.kind() {
        io::ErrorKind::OutOfMemory => "there are no free huge pages",
        io::ErrorKind::WouldBlock | io::ErrorKind::ResourceBusy => {
            "the pages are in use; try again"
        }
        _ => "this kernel or file system cannot do it, or the file is open for writing",
    };
    format!(
        "worker {worker}: --huge-pages collapse left some of the input on small pages: {reason} ({error})"
    )
}
