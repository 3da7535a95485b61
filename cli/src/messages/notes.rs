//! The wording of notes and warnings, which do not stop a run.

use brc_common::plan::description::ELEMENTS;
use brc_common::text::{excerpt, plural};
use brc_common::time::DayOrder;
use brc_common::{Guess, Note, Omission};

use super::description;
use super::errors::{absence, alike, listed};
use super::harmless::Shown;
use super::message::{Message, files};

const COLUMNS_TO_NAME: usize = 10;

pub fn note(note: &Note) -> Message {
    use Message::{Note as Plain, Warning};
    match note {
        Note::Guess(names, guessed) => match guess(guessed) {
            Plain(text) => Plain(format!("{}: {text}", files(names))),
            Warning(text) => Warning(format!("{}: {text}", files(names))),
        },
        Note::PassedOver(names, why) => {
            let why = match why {
                Omission::Hidden => "hidden or not a regular file",
                Omission::Leftover => "left over from the job that wrote the folder",
                Omission::Copy => "a copy of another input",
            };
            Warning(format!("{}: passed over, as {why}", files(names)))
        }
        Note::HostsWithoutFiles(hosts) => Warning(format!("no file matches on {}", listed(hosts.iter().cloned()))),
        Note::HostLeftOut(host) => Warning(format!("going on without the host {}", absence(host))),
        Note::RuledOut(count) => {
            Plain(format!("passed over {} whose path fails a filter", plural(*count, "file")))
        }
        Note::UnfinishedLine(names) => {
            Warning(format!("{}: left out an unfinished last line (--allow-growth)", files(names)))
        }
        Note::WaitingLine(names) => Warning(format!(
            "{}: the last line has no end, and waits for the next run; --final reads it now",
            files(names)
        )),
        Note::Saved(note) => super::saved::note(note),
        Note::SkippedBefore(rows) => Warning(format!("earlier runs skipped {}", plural(*rows, "bad row"))),
        Note::ShardReadAgain(shard) => Plain(format!(
            "shard {shard} began within a record, and was read again; what its own run said of bad rows no longer holds"
        )),
        Note::WaitingForPipe(name) => Warning(format!(
            "waiting for {}: the start of every pipe is read first, so each needs a writer of its own",
            name.shown()
        )),

        Note::BadRow { file, line, row } => {
            Warning(format!("{}:{line}: {}", file.shown(), super::rows::bad_row(row)))
        }
        Note::Skipped { rows: 0, .. } => Plain("skipped 0 bad rows".into()),
        Note::Skipped { rows, are_all_shown } => Warning(format!(
            "skipped {}{}",
            plural(*rows, "bad row"),
            if *are_all_shown { "" } else { "; --rejects FILE keeps them all" }
        )),
        Note::BareSeparators(rows) => {
            Warning(format!("passed over {} of bare separators", plural(*rows, "row")))
        }
        Note::ShortRows(rows) => {
            Plain(format!("filled {} with missing cells (--ragged)", plural(*rows, "short row")))
        }
        Note::RepeatedHeadings(lines) => {
            Warning(format!("passed over {} of a header that came again", plural(*lines, "line")))
        }
        Note::CommentLines(lines) => Warning(format!(
            "passed over {} starting with #, as comments; --comment '#' does so for all such lines",
            plural(*lines, "line")
        )),
        Note::FooterLines(lines) => Warning(format!(
            "passed over a footer of {}; --skip-footer N says how many to pass over",
            plural(*lines, "line")
        )),
        Note::SpilledToMemory(folder) => Warning(format!(
            "{} is in memory, so spilling there frees none; give --temp-dir a folder on a disk",
            folder.shown()
        )),
        Note::Dates { column, order } => Plain(format!(
            "reading the dates in {} with the {} first; --time-format overrides that",
            excerpt(column.as_bytes()),
            if *order == DayOrder::DayFirst { "day" } else { "month" }
        )),
        Note::NeverFound { column, others } => Warning(never_found(column, others)),
        Note::NothingPassed(rows) => Plain(format!("no row of {rows} passed the filter")),
        Note::Missing(columns) => Plain(missing(columns)),

        Note::Reading { file, layout, header_line, skipped_lines } => Plain(format!(
            "{}: to read it without guessing: {}",
            file.shown(),
            description::flags(layout, *header_line, *skipped_lines)
        )),
        Note::DayOrder(Some(order)) => Plain(format!(
            "reading dates as --time-format {} does",
            if *order == DayOrder::DayFirst { "day-first" } else { "month-first" }
        )),
        Note::DayOrder(None) => Warning(
            "dates whose order of day and month is open count as text; give --time-format day-first or month-first".into(),
        ),
        Note::Mixed { column, kinds } => Plain(description::mixed(column, kinds)),
        Note::Estimates(columns) => Plain(format!(
            "`distinct` is an estimate (~) for {}; `run -f COLUMN -a distinct` counts exactly",
            plural(*columns, "column")
        )),
        Note::LayersLeftOut => Plain(
            "left out LEN and ID, which a firewall writes once for each layer of a packet".into(),
        ),
        Note::LongArray(path) => Plain(format!(
            "arrays are described up to {ELEMENTS} elements, which {} reaches",
            excerpt(path.as_bytes())
        )),

        Note::KeysJoined(keys) => Plain(format!(
            "joined {} to another that differs only in surrounding blanks or Unicode composition; --exact-keys keeps blanks and composition apart",
            plural(*keys, "key")
        )),
        Note::KeysDifferInCase(keys) => {
            let [first, second] = keys
                .each_ref()
                .map(|cells| cells.iter().map(|cell| excerpt(cell)).collect::<Vec<_>>().join(","));
            Plain(format!(
                "the keys {first} and {second} differ only in case; --ignore-case joins them"
            ))
        }

        Note::Unresolved(host) => {
            Warning(format!("cannot resolve {}; trying again", absence(host)))
        }
        Note::Unreachable(worker) => Warning(format!("cannot reach worker {}", absence(worker))),
        Note::Lost(worker) => {
            Warning(format!("lost worker {}; its ranges are scanned again", absence(worker)))
        }
        Note::Rejoined(worker) => Plain(format!("worker {worker} has joined")),
        Note::NeverAnswered(worker) => Warning(format!("worker {worker} never answered")),
        Note::FellSilent(worker) => {
            Plain(format!("worker {worker} fell silent; others finished its ranges"))
        }
        Note::NotCollapsed { worker, errno } => Plain(super::failures::not_collapsed(worker, *errno)),
    }
}

fn guess(guess: &Guess) -> Message {
    use Message::{Note as Plain, Warning};
    match guess {
        Guess::MarkedEncoding(encoding) => Plain(format!("read as {}, by its byte-order mark", encoding.name())),
        Guess::SeparatorLine => Plain("passed over line 1, which names the separator".into()),
        Guess::Titles(lines) => Plain(format!("passed over {} above the header", plural(*lines, "line"))),
        Guess::Header(line) => Plain(format!("took line {line} as a header; --no-header reads it as data")),
        Guess::Encoding(encoding) => Plain(format!("not UTF-8, so it was read as {}; --encoding overrides that", encoding.name())),
        Guess::DecimalComma => Plain("reading numbers with a decimal comma".into()),
        Guess::BlankSeparator => Plain("reading a blank as the separator; -d overrides that".into()),
        Guess::EscapedQuotes => Plain(r#"reading \" between quotes as a quote; --quote or --escape overrides that"#.into()),
        Guess::PlainQuotes => Plain("reading quotes as plain text, as they do not pair up; --quote overrides that".into()),
        Guess::LeadingComments(lines) => Warning(format!("passed over {} starting with #, as comments; --comment '#' does so for all such lines", plural(*lines, "line"))),
        Guess::CommentedHeader(line) => Plain(format!("took the names from the comment on line {line}, and passed over other comments; --names overrides that")),
        Guess::RowNames => Plain("the header is one name short, so the first field of each row is read as its name; -H --names A,B overrides that".into()),
        Guess::TrailingSeparators => Plain("passed over separators after the last field".into()),
        Guess::UnderHeader { line, rows } => Warning(format!("passed over {} of units or dashes, from line {line}; --header-rows N says how many rows the header has", plural(*rows, "row"))),
        Guess::Thousands(mark) => Plain(format!("reading {} as the mark of thousands; --thousands overrides that", excerpt(mark.as_bytes()))),
        Guess::Accounting => Plain("reading parentheses and a trailing minus as negative, as --accounting does".into()),
        Guess::Unit { column, unit } => Plain(format!("reading the numbers in {} without their {unit}; --strip overrides that", excerpt(column.as_bytes()))),
        Guess::Year(year) => Plain(format!("its times have no year, so the last was taken to be in {year}, by the file's own time; --year overrides that")),
        Guess::Durations(column) => Plain(format!("reading the durations in {} as seconds", excerpt(column.as_bytes()))),
        Guess::Records(member) => Plain(format!("reading the elements of {} as the records; --records overrides that", excerpt(member.as_bytes()))),
        Guess::Banner(lines) => Warning(format!("passed over {} before the first record; --record-start says which lines start one", plural(*lines, "line"))),
        Guess::Total { line, label } => Warning(format!("left out line {line}, as it is labelled {} and has the sums of the other rows; --keep-totals counts it", excerpt(label))),
    }
}

fn never_found(column: &str, others: &[String]) -> String {
    const NEAREST: usize = 3;
    let others: Vec<String> = others.iter().filter(|other| *other != column).cloned().collect();
    let seen = match alike(column, &others) {
        _ if others.is_empty() => String::new(),
        near if near.is_empty() => {
            format!(
                "; the first rows have {}",
                listed(others.iter().map(|name| excerpt(name.as_bytes())))
            )
        }
        near => format!("; the nearest that were seen: {}", listed(near.into_iter().take(NEAREST))),
    };
    format!("no row has {}{seen}", excerpt(column.as_bytes()))
}

fn missing(columns: &[(String, u64)]) -> String {
    let mut counts: Vec<String> = columns
        .iter()
        .map(|(name, missing)| format!("{missing} in {}", excerpt(name.as_bytes())))
        .collect();
    if counts.len() > COLUMNS_TO_NAME {
        counts.splice(COLUMNS_TO_NAME.., ["…".into()]);
    }
    let total = plural(columns.iter().map(|(_, missing)| missing).sum(), "missing value");
    format!("left {total} out of the statistics: {}", counts.join(", "))
}
