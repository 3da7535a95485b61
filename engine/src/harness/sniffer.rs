//! Holds the sniffer to its promises on any bytes.

use std::path::Path;

use brc_common::grammar::InputFormat;
use brc_common::plan::Function;
use brc_common::question::Question;
use brc_common::{Hints, Separator};

use crate::format::footer;
use crate::format::sniff::{Head, Sniffer};

fn question(choice: u8) -> Question {
    let (group, fields, conditions): (&str, &str, &[&str]) = match choice % 11 {
        0 => ("", "", &[]),
        1 => ("k:day", "", &["v>1,5", "3=k", "k>=2019-03"]),
        2 => ("k", "v", &[]),
        3 => ("k", "", &[]),
        4 => ("1", "", &[]),
        5 => ("", "2,3", &[]),
        6 => ("1", "2019", &[]),
        7 => ("2", "1", &[]),
        8 => ("c1", "", &[]),
        9 => ("k,v", "", &[]),
        _ => ("", "é", &[]),
    };
    let list = |text: &str| text.split_whitespace().map(String::from).collect();
    let conditions = conditions.iter().map(|text| text.parse().unwrap()).collect();
    Question {
        group: list(group),
        fields: list(fields),
        functions: Function::USUAL.into(),
        conditions,
        ..Question::default()
    }
}

fn hints(choice: u8) -> Hints {
    let plain = Hints::default();
    match choice % 23 {
        0 => Hints { has_header: Some(true), quote: Some(None), ..plain },
        1 => Hints { has_header: Some(false), skip: 2, ..plain },
        2 => Hints { separator: Some(Separator::Whitespace), comment: Some(b'#'), ..plain },
        3 => Hints { separator: Some(Separator::Whitespace), ..plain },
        4 => Hints {
            separator: Some(Separator::Byte(b',')),
            max_record_size: 9,
            thousands: Some('.'),
            strip: vec!['€'],
            ..plain
        },
        5 => Hints {
            encoding: Some(encoding_rs::WINDOWS_1252),
            missing: vec!["é".into()],
            comment: Some(b';'),
            quote: Some(Some(b'\'')),
            ..plain
        },
        6 => Hints { names: vec!["k".into(), "v".into()], is_ragged: true, ..plain },
        7 => Hints {
            names: vec!["k".into(), "v".into(), "".into()],
            has_header: Some(true),
            ..plain
        },
        8 => Hints { has_header: Some(true), header_rows: Some(3), is_accounting: true, ..plain },
        9 => Hints { skip_footer: Some(2), escape: Some(b'\\'), ..plain },
        10 => {
            Hints { separator: Some(Separator::Byte(b':')), separator_tail: b":".into(), ..plain }
        }
        11 => Hints { comment: Some(b'#'), skip: 1, escape: Some(b','), ..plain },
        12 => Hints {
            separator: Some(Separator::Whitespace),
            is_ragged: true,
            skip_footer: Some(0),
            ..plain
        },
        13 => Hints { format: Some(InputFormat::Json), skip: 1, ..plain },
        14 => Hints { format: Some(InputFormat::W3c), ..plain },
        15 => Hints { line_format: "$k \"$v\"".parse().ok(), comment: Some(b'#'), ..plain },
        _ => plain,
    }
}

/// The first byte picks the question and the hints, the second the length of the head, and the rest is the file.
pub fn fuzz_sniffer(data: &[u8]) {
    let [command, head_length, file @ ..] = data else { return };
    let (question, hints) = (question(*command), hints(*command / 11));
    let sniffer = Sniffer::new(&question, &hints).unwrap();
    let first = |length: usize| &file[..length.min(file.len())];
    let bytes = first((*head_length).into());
    let longer = |length| Ok(first(length).to_vec());
    let head = Head {
        index: 0,
        modified: 1 << 30,
        name: Path::new(if command % 5 == 0 { "v=1/a" } else { "" }),
        transcoded_from: None,
        tail: &|| None,
        bytes,
        is_whole: bytes.len() == file.len(),
        longer: &longer,
    };
    let Ok(reading) = sniffer.sniff(&head).map(|sniffed| sniffed.reading) else { return };
    let skipped = &file[..reading.skipped_bytes as usize];
    let Some(layout) = reading.layout else { return assert_eq!(skipped, file) };
    assert_eq!(layout.check(), Ok(()));
    let line_ends = memchr::memchr_iter(layout.dialect.line_end, skipped).count();
    assert_eq!(reading.skipped_lines, line_ends as u64);
    let starts_line =
        matches!(skipped, [] | [0xef, 0xbb, 0xbf]) || skipped.ends_with(&[layout.dialect.line_end]);
    let rows = &file[skipped.len()..];
    let is_in_array = matches!(layout.envelope, brc_common::grammar::Envelope::Documents(Some(_)));
    assert!(starts_line || is_in_array || footer::without_padding(rows).is_empty());
    // A stream passes on all that is decided before it sees its end.
    let length = footer::ending(&layout, rows).unwrap().length;
    assert!(
        (0..=rows.len()).step_by(7).all(|seen| footer::undecided(&layout, &rows[..seen]) <= length)
    );
}

#[cfg(test)]
mod tests {
    use rand::rngs::SmallRng;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn any_mix_of_tokens_gives_a_valid_reading_or_an_error() {
        let tokens = "k v k,v ; , , | \t \" \" ' \n \n \r \r\n # 1 1,5 2.5 2019 NA é sep= \u{feff} \\ \\\" :: $ (1) 1.200 [kg] --- #Fields: \x1a 3/24/2022 \n\n {\"k\":1} { [ ] k=1 v=";
        let tokens: Vec<&[u8]> =
            tokens.split(' ').map(str::as_bytes).chain([&b" "[..], b"\xe9"]).collect();
        let mut random = SmallRng::seed_from_u64(1);
        for _ in 0..20_000 {
            let mut data = vec![random.random(), random.random_range(0..60)];
            for _ in 0..random.random_range(0..25) {
                data.extend(tokens[random.random_range(0..tokens.len())]);
            }
            super::fuzz_sniffer(&data);
        }
    }
}
