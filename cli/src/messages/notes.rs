//! What is said of a run that goes on.

use brc_common::text::{excerpt, plural};
use brc_common::{Files, Guess, Note};

use super::errors::absence;

const COLUMNS_TO_NAME: usize = 10;

pub enum Message {
    /// Something that was guessed or changed.
    Note(String),
    /// Rows that were left out, a worker that was lost, or an answer that may not be the one meant.
    Warning(String),
}

pub fn note(note: &Note) -> Message {
    use Message::{Note as Plain, Warning};
    match note {
        Note::Guess(names, guessed) => match guess(guessed) {
            Plain(text) => Plain(format!("{}: {text}", files(names))),
            Warning(text) => Warning(format!("{}: {text}", files(names))),
        },
        Note::PassedOver(names) => {
            Warning(format!("{}: passed over, as hidden or not a regular file", files(names)))
        }
        Note::UnfinishedLine(names) => {
            Warning(format!("{}: left out an unfinished last line (--allow-growth)", files(names)))
        }
        Note::WaitingForPipe(name) => Warning(format!(
            "waiting for {}: the start of every pipe is read first, so each needs a writer of its own",
            name.display()
        )),

        Note::BadRow { file, line, message } => {
            Warning(format!("{}:{line}: {message}", file.display()))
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
        Note::NothingPassed(rows) => Plain(format!("no row of {rows} passed --where")),
        Note::Missing(columns) => Plain(missing(columns)),

        Note::KeysWereDecoded => Plain(
            "keys that are not UTF-8 were read as Windows-1252; --encoding overrides that".into(),
        ),
        Note::KeysJoined(keys) => Plain(format!(
            "joined {} to another that differs only in surrounding blanks, Unicode composition or encoding; --exact-keys keeps blanks and composition apart",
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
            Warning(format!("lost worker {}; its ranges go to others", absence(worker)))
        }
        Note::Rejoined(worker) => Plain(format!("worker {worker} has joined")),
        Note::NeverAnswered(worker) => Warning(format!("worker {worker} never answered")),
        Note::FellSilent(worker) => {
            Plain(format!("worker {worker} fell silent; others finished its ranges"))
        }
        Note::FromWorker { worker, text } => Plain(format!("worker {worker}: {text}")),
    }
}

fn guess(guess: &Guess) -> Message {
    use Message::{Note as Plain, Warning};
    let titles = |lines: &u64| format!("passed over {} above the header", plural(*lines, "line"));
    match guess {
        Guess::MarkedEncoding(encoding) => Plain(format!("read as {}, by its byte-order mark", encoding.name())),
        Guess::SeparatorLine => Plain("passed over line 1, which names the separator".into()),
        Guess::Titles(lines) => Plain(titles(lines)),
        Guess::TitlesLikeRows(lines) => Warning(titles(lines)),
        Guess::Header(line) => Plain(format!("took line {line} as a header; --no-header reads it as data")),
        Guess::HeaderEncoding => Plain("the header is not UTF-8, so it was read as Windows-1252; --encoding overrides that".into()),
        Guess::DecimalComma => Plain("reading numbers with a decimal comma".into()),
        Guess::DecimalPoint => Warning("reading a dot as the decimal mark, unlike in other files; --thousands . reads 1.234 as 1234".into()),
        Guess::TimesAsText(column) => {
            Warning(format!("--where compares {} as text, which is the order of time only for ISO 8601", excerpt(column.as_bytes())))
        }
        Guess::NumbersAsText { column, operand } => Warning(format!(
            "--where compares {} as text, as {} is not a number; quote it if that is meant",
            excerpt(column.as_bytes()),
            excerpt(operand.as_bytes())
        )),
        Guess::Total => Plain("the last line starts with \"Total\", and is read like any other row".into()),
    }
}

fn files(Files { first, count }: &Files) -> String {
    match count - 1 {
        0 => first.display().to_string(),
        others => format!("{} and {}", first.display(), plural(others, "more file")),
    }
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
