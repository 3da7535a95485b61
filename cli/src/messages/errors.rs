//! Why a run failed.

use std::time::Duration;

use brc_common::question::Miss;
use brc_common::text::{excerpt, plural};
use brc_common::{
    Absence, Disagreement, Error, Fault, Flaw, Layout, Obstacle, Problem, Reason, Shortfall,
    Suspect,
};

use super::failures::{self, foreign};
use super::harmless::Shown;
use super::rows::bad_row;

const COLUMNS_TO_LIST: usize = 40;

pub fn error(Error { file, line, problem }: &Error) -> String {
    let name = file.as_deref().map(Shown::shown).unwrap_or_default();
    let text = match &**problem {
        Problem::StreamGivenTwice => {
            return format!("{name} is given twice, and can be read only once");
        }
        Problem::ContradictedMark { marked, given } => {
            return format!(
                "{name} has the byte-order mark of {}, but --encoding says {}; leave that out",
                marked.name(),
                given.name()
            );
        }
        Problem::FilesDisagree { other, on } => {
            return format!("{name} and {} {}", other.shown(), disagreement(on));
        }

        Problem::Failure(failure) => failures::failure(failure),
        Problem::BadHints(problem)
        | Problem::BadLocation(problem)
        | Problem::BadDialect(problem) => (*problem).into(),
        Problem::UnknownColumn { miss: missed, header } => {
            format!(
                "{}{}; the columns are {}{}",
                miss(missed),
                nearest(missed, header),
                numbered(header),
                splitting_cure(header.len())
            )
        }
        Problem::NotAPair { header, width, key, value } => format!(
            "found {}, not a key and a value: {}{}\nChoose columns by name or number, as in: brc-coord run -g {key}{} {name}",
            plural(*width as u64, "column"),
            numbered(header),
            splitting_cure(*width),
            value.as_ref().map(|value| format!(" -f {value}")).unwrap_or_default(),
        ),
        Problem::NeedsNames(names) => format!(
            "this is a log whose columns go by name; choose them with -g and -f, from {}",
            listed(names.iter().map(|name| excerpt(name.as_bytes())))
        ),
        Problem::UnknownText(line) => format!(
            "this text is no table, and no log of a known format: {}; --pattern REGEX makes columns of its named groups, and --input-format lines reads each line as the column `line`",
            excerpt(line)
        ),
        Problem::NoSuchArray(path) => format!("--records: the document has no array at {}; give the names that lead to it, as in data.items", excerpt(path.as_bytes())),
        Problem::NearlyStandard { column, line } => super::logs::nearly_standard(column.as_deref(), line),
        Problem::MarkersAmongWords(column) => format!(
            "the first rows of {0} hold no text, so NA and its kin were taken for missing values, but later rows hold words. If those are missing values too, name them with --na. If they are text, write {0}::TEXT in `brc-coord sql`; markers among numbers stay missing even so",
            excerpt(column.as_bytes())
        ),
        Problem::MarkersAmongNumbers(column) => format!(
            "the first rows lack {0}, so it was taken for text, but later rows have only numbers and missing values such as \"\". In `brc-coord sql`, {0}::DOUBLE reads it as numbers, and {0}::TEXT as text",
            excerpt(column.as_bytes())
        ),
        Problem::TooLargeToHold { what, limit } => {
            let what = match what {
                brc_common::Holding::Lookup => "the rows that a join looks up (all but the largest input, or the right side of a LEFT JOIN)",
                brc_common::Holding::Subquery => "the values of a subquery after IN or EXISTS",
                brc_common::Holding::Frame => "the values in the frame of a window",
            };
            format!("{what} do not fit in their share of the memory limit, {} MiB; filter or group them first, or raise --memory-limit", limit >> 20)
        }
        Problem::PipeReadTwice => "the statement reads this in two places, and a pipe can be read only once; save it to a file first".into(),
Problem::NoRowHas { column, similar } => super::logs::no_row_has(column, similar),
        Problem::NameOfLayers(name) => format!(
            "a firewall writes {name} once for each layer of a packet; --input-format logfmt takes the last, and in `brc-coord sql --input-format lines`, regexp_extract(line, ' {name}=(\\d+)', 1) is the first"
        ),
        Problem::UnclosedArray => {
"this JSON array never closes, so the file was cut short; --input-format json reads the objects that it has".into()
}
        Problem::NoFieldsLine => "a W3C log needs a `#Fields:` line above its rows".into(),
        Problem::UnitsDiffer { column, units, other } => {
            let [ours, theirs] = units.each_ref().map(|unit| if unit.is_empty() { "no unit" } else { unit });
            format!(
                "the numbers in {} have {ours} here and {theirs} in {}; amounts in different currencies or units cannot be added or compared",
                excerpt(column.as_bytes()),
                other.shown()
            )
        }
        // An ambiguous row's message already names a flag for each reading, so add no other hint.
        Problem::BadRow(row) | Problem::BadFirstRow(row) if matches!(row.fault, Fault::Record(Flaw::Doubt(_))) => bad_row(row),
        // No hint to skip the line: that would lose a row whose only fault is the file's encoding.
        Problem::BadFirstRow(row) | Problem::BadRow(row) if row.fault.is_of_encoding() => bad_row(row),
        Problem::BadFirstRow(row) => {
            format!("{}\nIf that line belongs to the header, see --header-rows N.", bad_row(row))
        }
        Problem::Foreign(kind) => foreign(*kind),
        Problem::NotInEncoding(encoding) => {
            format!("this is not {} text; give its --encoding", encoding.name())
        }
        Problem::NeedsTranscoding(encoding) => {
            format!("this looks like {0} text; give --encoding {0}", encoding.name())
        }
        Problem::NameInDoubt { guess, name } => {
            format!("the name of a column is in doubt: {}", super::encodings::readings(guess, name))
        }
        Problem::NoRowWithin(bytes) => {
            format!("no row starts in the first {} MiB, which is the limit", bytes >> 20)
        }
        Problem::RecordTooLong { limit, start } => {
            format!(
                "a record of more than {limit} bytes: {}; look for an open quote, or raise --max-record-size",
                excerpt(start)
            )
        }
        Problem::MisquotedHeader(header) => {
            format!(
                "a header with an open quote, or text after a closing one: {}; --quote none reads quotes as text",
                excerpt(header)
            )
        }
        Problem::HeaderWithReturns(header) => {
            format!("lines end in both CR and LF: {}; convert them all to LF", excerpt(header))
        }
        Problem::TooManyNames(count) => format!(
            "the input has {count} different names, and `describe` lists at most {}; ask `run` or `sql` for those that matter",
            brc_common::plan::description::MAX_NAMES
        ),
        Problem::Doubt(doubt) => super::doubts::doubt(doubt),
        Problem::TooManyColumns(width) => {
            format!("{width} columns; the limit is {}", Layout::MAX_COLUMNS)
        }
        Problem::BadRow(row) if *line == Some(1) => {
            format!("{}\nIf that line is not data, see -H, --skip N and --comment C.", bad_row(row))
        }
        Problem::BadRow(row) => bad_row(row),
        Problem::Refused(refusal) => format!("{}: {}, in the result", refusal.reason, excerpt(&refusal.value)),
        Problem::TooManyBadRows { most, next } => {
            format!("{}\nThat is more than {} (--max-errors).", bad_row(next), plural(*most, "bad row"))
        }
        Problem::TooManySkipped { most, skipped } => format!(
            "{skipped} bad rows were skipped in all\nThat is more than {} (--max-errors).",
            plural(*most, "bad row")
        ),
        Problem::Saved(misfit) => super::saved::misfit(misfit),

        Problem::NoWorkers { wait, absent, suspect } => {
            no_workers(*wait, absent)
                + &suspect
                    .as_ref()
                    .map(|suspect| format!("\n{}", accusation(suspect)))
                    .unwrap_or_default()
        }
        Problem::HostsMissing(lost) => format!(
            "the answer would lack the rows of {}; --allow-missing-hosts goes on with the others, if there are any{}",
            plural(lost.len() as u64, "missing host"),
            lost.iter().map(|host| format!("\n  {}", absence(host))).collect::<String>()
        ),
        Problem::Deadly(suspect) => {
            format!("{} (--max-attempts); see the workers' logs", accusation(suspect))
        }
        Problem::Unproved(Shortfall::Bytes { merged, length }) => {
            format!("the merged ranges cover {merged} of {length} bytes")
        }
        Problem::Unproved(Shortfall::Rows { grouped, scanned }) => {
            format!("the groups hold {grouped} of {scanned} rows")
        }
        Problem::Unproved(Shortfall::Statistics) => "the merged statistics do not add up".into(),
    };
    match (file, line) {
        (Some(_), Some(line)) => format!("{name}:{line}: {text}"),
        (Some(_), None) => format!("{name}: {text}"),
        (None, _) => text,
    }
}

pub fn miss(miss: &Miss) -> String {
    match miss {
        Miss::Unknown(name) => format!("there is no column {}", excerpt(name.as_bytes())),
        Miss::Ambiguous(name, first, second) => {
            let (name, first, second) = (excerpt(name.as_bytes()), first + 1, second + 1);
            format!(
                "{name} could be column {first} or {second}, so choose by position, as in '#{first}'"
            )
        }
        Miss::Bucket(unit) => format!(
            "a bucket is year, quarter, month, week, day, weekday, hour, minute, a length such as 15m or 6h, or the width of a bin of numbers, not {}",
            excerpt(unit.as_bytes())
        ),
    }
}

/// Names the column that an unknown name is most like, if it is like any.
fn nearest(miss: &Miss, header: &[String]) -> String {
    let Miss::Unknown(name) = miss else { return String::new() };
    let best = alike(name, header).into_iter().next();
    best.map(|other| format!(" (the nearest is {other})")).unwrap_or_default()
}

/// The names in `others` that resemble `name`, shortened for a message, with the closest first.
pub fn alike(name: &str, others: &[String]) -> Vec<String> {
    const LEAST_LIKENESS: f64 = 0.4;
    const MOST_BYTES: usize = 200;
    let between = |other: &str| {
        strsim::normalized_damerau_levenshtein(&name.to_lowercase(), &other.trim().to_lowercase())
    };
    // Also compare the last part of a dotted name, so that `id` suggests `user.id`.
    let likeness =
        |other: &str| between(other).max(0.9 * other.rsplit('.').next().map_or(0.0, between));
    let short = others.iter().filter(|other| other.len().max(name.len()) <= MOST_BYTES);
    let mut found: Vec<_> = short.map(|other| (likeness(other), other)).collect();
    found.retain(|(likeness, _)| *likeness >= LEAST_LIKENESS);
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    found.into_iter().map(|(_, other)| excerpt(other.as_bytes())).collect()
}

/// `1 "city", 2 "speed"`.
pub fn numbered(header: &[String]) -> String {
    listed(
        header
            .iter()
            .enumerate()
            .map(|(index, name)| format!("{} {}", index + 1, excerpt(name.as_bytes()))),
    )
}

pub fn listed(all: impl ExactSizeIterator<Item = String>) -> String {
    let more = all.len().saturating_sub(COLUMNS_TO_LIST);
    let rest = (more > 0).then(|| format!("and {more} more"));
    all.take(COLUMNS_TO_LIST).chain(rest).collect::<Vec<_>>().join(", ")
}

fn splitting_cure(width: usize) -> &'static str {
    if width == 1 { "; if they are split wrongly, give -d C or -W" } else { "" }
}

fn disagreement(on: &Disagreement) -> String {
    match on {
        Disagreement::Names => "read a name with a comma, a colon or an operator in different ways; give each column its own flag, or its number".into(),
        Disagreement::Place(name) => format!("have column {} in different places; give columns by name, not by number", excerpt(name.as_bytes())),
    }
}

pub fn no_workers(wait: Duration, absent: &[Absence]) -> String {
    absent.iter().fold(format!("no worker was reachable for {wait:?} (--wait)"), |text, absent| {
        text + "\n  " + &absence(absent)
    })
}

pub fn absence(Absence { name, reason }: &Absence) -> String {
    match reason {
        Reason::Given(given) => format!("{name}: {given}"),
        Reason::MaybeTls { given, we_use_tls: true } => format!(
            "{name}: {given}; does it have a --tls-dir from the same CA, made for this name?"
        ),
        Reason::MaybeTls { given, we_use_tls: false } => {
            format!("{name}: {given}; does it need --tls-dir?")
        }
        Reason::AfterSilence(given, silence) => {
            format!("{name}: {given}, after {silence:.1?} of silence (see --keepalive-timeout)")
        }
        Reason::NoAnswerWithin(time) => {
            format!("{name}: no answer within {time:?} (--connect-timeout)")
        }
        Reason::NoProgressFor(time) => {
            format!("{name}: no progress for {time:?} (--stall-timeout)")
        }
        Reason::OtherUser => format!(
            "{name}: without TLS it serves only its own user and root; run as that user, or give both sides --tls-dir (see `brc-coord certs`)"
        ),
        Reason::CannotRunWorker(obstacle) => {
            let why = match obstacle {
                Obstacle::OtherSystem { theirs, ours } => {
                    format!("it is {theirs}, and this program is for {ours}")
                }
                Obstacle::NoCache(folder) => {
                    format!("a copy of this program cannot be written to {folder}")
                }
                Obstacle::FailsToStart(said) => {
                    format!("a copy of this program does not start there: {said}")
                }
            };
            format!(
                "{name}: {why}; put the brc-worker of version {} for that host on its PATH",
                env!("CARGO_PKG_VERSION")
            )
        }
        Reason::StillDialling => format!("{name}: no answer"),
        Reason::ToldToStop => format!("{name}: it was told to stop"),
    }
}

fn accusation(Suspect { parts, losses }: &Suspect) -> String {
    let parts: Vec<_> = parts
        .iter()
        .map(|(name, bytes)| format!("{}, bytes {} to {}", name.shown(), bytes.start, bytes.end))
        .collect();
    format!("{}: lost {} with this range", parts.join("; "), plural(*losses as u64, "worker"))
}
