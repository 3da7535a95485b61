//! A zip file is read as a folder is.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::{SUM, gzip};
use crate::support::Folder;

pub fn zipped(method: CompressionMethod, members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        writer.start_file(*name, SimpleFileOptions::default().compression_method(method)).unwrap();
        writer.write_all(content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

#[test]
fn members_are_files_with_names_and_paths() {
    let (folder, packed) = (Folder::new(), gzip(b"v,k\n5,a\n"));
    let members = [
        ("year=2026/b.csv.gz", &packed[..]),
        ("year=2025/a.csv", b"k,v\na,1\n"),
        ("__MACOSX/._a.csv", b"\0\x05"),
    ];
    for method in [CompressionMethod::STORE, CompressionMethod::DEFLATE] {
        folder.write("x.zip", zipped(method, &members));
        let done = folder.coord(&["run", "-g", "year,k", "-f", "v", "-a", "sum", "x.zip"]);
        assert_eq!(done.ok(), "year,k,v_sum\n2025,a,1\n2026,a,5\n");
        folder.write("x.zip", zipped(method, &[("c.csv", b"k,v\na,1\na,x\n")]));
        folder.coord(&[&SUM[..], &["x.zip"]].concat()).fails(1, &["x.zip/c.csv:3:"]);
    }
}

#[test]
fn damage_names_its_member_and_a_spreadsheet_is_no_folder() {
    let (folder, text) =
        (Folder::new(), (0..40_000).map(|row| format!("k;{row}\n")).collect::<String>());
    for method in [CompressionMethod::STORE, CompressionMethod::DEFLATE] {
        let mut stored = zipped(method, &[("a.txt", text.as_bytes())]);
        let length = stored.len();
        folder.write("x.zip", &stored[..length - 9]);
        folder.coord(&["run", "x.zip"]).fails(3, &["x.zip: ", "zip archive"]);
        stored[length * 3 / 4] ^= 1;
        folder.write("x.zip", stored);
        folder.coord(&["run", "x.zip"]).fails(3, &["x.zip/a.txt: ", "zip archive"]);
    }
    folder.write("x.xlsx", zipped(CompressionMethod::STORE, &[("[Content_Types].xml", b"<a/>")]));
    folder.coord(&["run", "x.xlsx"]).fails(1, &["spreadsheet"]);
}

#[test]
fn no_packed_bytes_are_passed_over_or_counted_as_text() {
    let (folder, one) = (Folder::new(), zipped(CompressionMethod::STORE, &[("a.txt", b"a;1\n")]));
    folder.write("x.zip", one.repeat(2));
    folder.coord(&["run", "x.zip"]).fails(3, &["does not list"]);
    for nested in [gzip(&one), gzip(&gzip(b"a;1\n"))] {
        folder.write("nested", nested);
        folder.coord(&["count", "nested"]).fails(1, &["compressed twice"]);
    }
}

#[test]
fn names_are_read_by_the_rules_of_the_format() {
    let folder = Folder::new();
    let members = [
        ("./a.csv", &b"v\n1\n"[..]),
        (r"city=Oslo\b.csv", b"v\n2\n"),
        ("city=Z?rich/c.csv", b"v\n4\n"),
    ];
    let mut stored = zipped(CompressionMethod::STORE, &members);
    // In code page 437, which a name has unless it is marked as UTF-8, this byte is `ü`.
    for at in 0..stored.len() {
        if stored[at..].starts_with(b"Z?rich") {
            stored[at + 1] = 0x81;
        }
    }
    folder.write("x.zip", stored);
    assert_eq!(
        folder.coord(&["run", "-g", "filename", "-f", "v", "-a", "sum", "x.zip"]).ok(),
        "filename,v_sum\nx.zip/a.csv,1\nx.zip/city=Oslo/b.csv,2\nx.zip/city=Zürich/c.csv,4\n"
    );
}
