//! Holds the sniffer to its promises on any bytes.

use std::path::Path;
use std::sync::LazyLock;

use clap::Parser;

use super::{InputFlags, Sniffer};
use crate::input::Head;
use crate::question::Question;

const COMMANDS: [&str; 13] = [
    "",
    "-g k:day --where v>1,5 --where 3=k",
    "-g k -f v",
    "-g k",
    "-g 1",
    "-f 2,3",
    "-g 1 -f 2019",
    "-H -g 2 -f 1 --quote none",
    "--no-header -g c1 --skip 2",
    "-W -g 1 -f 3 --comment #",
    "-W -g k,v",
    "-d , --max-record-size 9 --thousands . --strip €",
    "--encoding latin1 --na é --comment ; --quote ' -f é",
];

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    question: Question,
    #[command(flatten)]
    input: InputFlags,
}

/// Parsed once, as that takes far longer than sniffing.
static FLAGS: LazyLock<Vec<Flags>> = LazyLock::new(|| {
    let parse = |line: &str| Flags::parse_from(["run"].into_iter().chain(line.split_whitespace()));
    COMMANDS.map(parse).into()
});

/// The first byte picks the flags, the second the length of the head, and the rest is the file.
pub fn fuzz_sniffer(data: &[u8]) {
    let [command, head_length, file @ ..] = data else { return };
    let flags = &FLAGS[usize::from(*command) % FLAGS.len()];
    let sniffer = Sniffer::new(&flags.question, &flags.input).unwrap();
    let first = |length: usize| &file[..length.min(file.len())];
    let bytes = first((*head_length).into());
    let longer = |length| Ok(first(length).to_vec());
    let head = Head {
        index: 0,
        name: Path::new(""),
        transcoded_from: None,
        tail: &|| None,
        bytes,
        is_whole: bytes.len() == file.len(),
        longer: &longer,
    };
    let Ok(reading) = sniffer.sniff(head) else { return };
    let skipped = &file[..reading.skipped_bytes as usize];
    let Some(layout) = reading.layout else { return assert_eq!(skipped, file) };
    assert_eq!(layout.check(), Ok(()));
    let line_ends = memchr::memchr_iter(layout.dialect.line_end, skipped).count();
    assert_eq!(reading.skipped_lines, line_ends as u64);
    let starts_line =
        matches!(skipped, [] | [0xef, 0xbb, 0xbf]) || skipped.ends_with(&[layout.dialect.line_end]);
    assert!(starts_line || skipped == file);
}

#[cfg(test)]
mod tests {
    use rand::rngs::SmallRng;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn any_mix_of_tokens_gives_a_valid_reading_or_an_error() {
        let tokens = "k v k,v ; , , | \t \" \" ' \n \n \r \r\n # 1 1,5 2.5 2019 NA é sep= \u{feff}";
        let tokens: Vec<&[u8]> =
            tokens.split(' ').map(str::as_bytes).chain([&b" "[..], b"\xe9"]).collect();
        let mut random = SmallRng::seed_from_u64(1);
        for _ in 0..5000 {
            let mut data = vec![random.random(), random.random_range(0..60)];
            for _ in 0..random.random_range(0..25) {
                data.extend(tokens[random.random_range(0..tokens.len())]);
            }
            super::fuzz_sniffer(&data);
        }
    }
}
