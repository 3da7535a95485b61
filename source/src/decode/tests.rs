use std::io::Write;

use encoding_rs::SHIFT_JIS;

use super::*;

/// Gives a byte at a time, as a slow pipe may.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.by_ref().take(1).read(buffer)
    }
}

fn read(decoding: Decoding, stored: &[u8]) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    decoding.open(Trickle(stored), None, &Windows::new(0))?.read_to_end(&mut text)?;
    Ok(text)
}

fn gzip(text: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text).unwrap();
    encoder.finish().unwrap()
}

fn bgzf(text: &[u8]) -> Vec<u8> {
    let mut encoder =
        flate2::GzBuilder::new().extra(*b"BC\x02\0\0\0").write(Vec::new(), Default::default());
    encoder.write_all(text).unwrap();
    let mut block = encoder.finish().unwrap();
    let last = block.len() as u16 - 1;
    block[16..18].copy_from_slice(&last.to_le_bytes());
    block
}

fn zstd(text: &[u8]) -> Vec<u8> {
    zstd::encode_all(text, 1).unwrap()
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn an_archive_is_whole_only_where_a_member_ends() {
    for pack in [gzip, zstd] {
        let members = [pack(b"a;1\nb"), pack(b""), pack(b";2\n")];
        let ends = [1, 2, 3].map(|count| members[..count].concat().len());
        let stored = members.concat();
        assert_eq!(read(Decoding::default(), &stored).unwrap(), b"a;1\nb;2\n");
        for length in 4..=stored.len() {
            let text = read(Decoding::default(), &stored[..length]);
            assert_eq!(text.is_ok(), ends.contains(&length), "{length} of {ends:?}");
        }
        assert!(read(Decoding::default(), &[&stored[..], b"c;3\n"].concat()).is_err());
    }
}

#[test]
fn damage_to_bgzf_is_found_or_leaves_its_text_whole() {
    let texts =
        [b"a;1\n".repeat(16 << 10), b"b;2\nc;3\n".to_vec(), b"d;4\n".repeat(17 << 10), vec![]];
    let blocks = texts.each_ref().map(|text| bgzf(text));
    let (stored, want) = (blocks.concat(), texts.concat());
    assert_eq!(read(Decoding::default(), &stored).unwrap(), want);
    let ends = [1, 2, 3, 4].map(|count| blocks[..count].concat().len());
    // Without its first two bytes, it is no archive.
    for at in 2..stored.len() {
        assert!(read(Decoding::default(), &stored[..at]).is_err(), "cut at {at}");
        let mut damaged = stored.clone();
        damaged[at] ^= 1 << (at % 8);
        // Some damage is harmless, as in a header's date. That to a checksum or a size never passes.
        let is_in_trailer = ends.iter().any(|&end| (end - 8..end).contains(&at));
        if let Ok(text) = read(Decoding::default(), &damaged) {
            assert!(text == want && !is_in_trailer, "byte {at}");
        }
    }
}

#[test]
fn a_block_of_up_to_64_kib_is_inflated_at_once() {
    for (length, is_taken) in [(0, true), (64 << 10, true), ((64 << 10) + 1, false)] {
        let block = bgzf(&vec![b'a'; length]);
        let mut stored = stored::Stored::new(Box::new(Trickle(&block)));
        assert_eq!(bgzf::Blocks::new().unpack(&mut stored).unwrap(), is_taken);
        assert_eq!(stored.taken, if is_taken { block.len() as u64 } else { 0 });
    }
}

#[test]
fn a_skippable_frame_may_come_first() {
    let stored = [&b"\x50\x2a\x4d\x18\x01\0\0\0x"[..], &zstd(b"a;1\n")].concat();
    assert_eq!(read(Decoding::default(), &stored).unwrap(), b"a;1\n");
}

#[test]
fn a_byte_order_mark_outranks_the_encoding_that_was_given() {
    let japanese = Decoding { encoding: Some(SHIFT_JIS), is_lossy: false };
    for stored in [b"\x83\x7c;1".to_vec(), utf16("ポ;1"), gzip(&utf16("ポ;1"))] {
        assert_eq!(read(japanese, &stored).unwrap(), "ポ;1".as_bytes());
    }
    assert_eq!(read(japanese, "\u{feff}ポ".as_bytes()).unwrap(), "\u{feff}ポ".as_bytes());
}

#[test]
fn malformed_text_has_a_line_unless_its_archive_is_damaged() {
    let line = |stored: &[u8]| {
        Malformed::within(&read(Decoding::default(), stored).unwrap_err()).map(|at| at.line)
    };
    for text in ["a\nb\nc", "a\r\nb\r\nc", "a\rb\rc"] {
        for flaw in [&b"\x00\xdcx\0\n\0"[..], b"x"] {
            let stored = [&utf16(text), flaw].concat();
            assert_eq!(line(&stored), Some(3));
            assert_eq!(line(gzip(&stored).split_last().unwrap().1), None);
            let lossy = read(Decoding { encoding: None, is_lossy: true }, &stored).unwrap();
            assert!(lossy.starts_with(text.as_bytes()));
        }
    }
}
