//! Wherever the bytes lie and however they are packed, the answer is that for a plain file.

mod archives;
mod code_pages;
mod encodings;
mod folders;
mod foreign;
mod frames;
mod leftovers;
mod pipes;
#[cfg(feature = "s3")]
mod proxy;
#[cfg(feature = "s3")]
mod s3;
mod zips;

use std::io::Write;
use std::process::Stdio;

use crate::support::{Done, Folder, SPLITS};

pub const SUM: [&str; 7] = ["run", "-g", "k", "-f", "v", "-a", "sum"];
const PACKERS: [Packer; 5] = [gzip, zstd, bgzf, xz, bzip2];

type Packer = fn(&[u8]) -> Vec<u8>;

pub fn gzip(text: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text).unwrap();
    encoder.finish().unwrap()
}

pub fn zstd(text: &[u8]) -> Vec<u8> {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.include_checksum(true).unwrap();
    encoder.write_all(text).unwrap();
    encoder.finish().unwrap()
}

fn xz(text: &[u8]) -> Vec<u8> {
    liblzma::encode_all(text, 0).unwrap()
}

fn bzip2(text: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(text).unwrap();
    encoder.finish().unwrap()
}

pub fn bgzf_block(text: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::GzBuilder::new()
        .extra(*b"BC\x02\0\0\0")
        .write(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text).unwrap();
    let mut block = encoder.finish().unwrap();
    let size = block.len() as u16 - 1;
    block[16..18].copy_from_slice(&size.to_le_bytes());
    block
}

fn bgzf(text: &[u8]) -> Vec<u8> {
    text.chunks(60_000).chain([&[][..]]).flat_map(bgzf_block).collect()
}

/// With a byte-order mark.
fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// `text` in parts of so many lines.
pub fn in_parts(text: &str, lines: usize) -> Vec<String> {
    text.split_inclusive('\n').collect::<Vec<_>>().chunks(lines).map(<[_]>::concat).collect()
}

pub fn piped(folder: &Folder, args: &[&str], content: &[u8]) -> Done {
    let mut command = folder.coord_command(args);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut process = command.spawn().unwrap();
    let mut pipe = process.stdin.take().unwrap();
    std::thread::scope(|scope| {
        // A run that fails need not read all of it.
        scope.spawn(move || _ = pipe.write_all(content));
        process.wait_with_output().unwrap().into()
    })
}

/// Runs `ARGS in` on a file, and `ARGS -` on a pipe, and gives each with the name of its input.
fn as_file_and_pipe(content: &[u8], args: &[&str]) -> [(Done, &'static str); 2] {
    let folder = Folder::new();
    folder.write("in", content);
    [
        (folder.coord(&[args, &["in"]].concat()), "in"),
        (piped(&folder, &[args, &["-"]].concat(), content), "-"),
    ]
}

/// Runs `SUM ARGS` with each of [`SPLITS`].
fn sums(folder: &Folder, args: &[&str]) -> [Done; 2] {
    SPLITS.map(|split| folder.coord(&[&SUM, split, args].concat()))
}
