//! The columns that a file's path gives.

use std::path::Path;

use percent_encoding::percent_decode;

use crate::text::spelling::decode_lossily;

/// How Hive and Spark write a missing value in a folder's name.
const MISSING: &[u8] = b"__HIVE_DEFAULT_PARTITION__";

/// `filename`, `filehost` if it lies on another host, and those of its folders.
pub fn path_columns(name: &Path) -> Vec<(String, Vec<u8>)> {
    let ((host, file), mut columns) = (crate::hosted::split(name), folder_columns(name));
    let whole = ("filename".into(), file.as_os_str().as_encoded_bytes().into());
    for (name, cell) in host.map(|host| ("filehost".into(), host.into())).into_iter().chain([whole])
    {
        if columns.iter().all(|(known, _)| *known != name) {
            columns.push((name, cell));
        }
    }
    columns
}

/// One for each `name=value` folder. Of two with one name, the inner wins.
pub fn folder_columns(file: &Path) -> Vec<(String, Vec<u8>)> {
    let decode = |text: &[u8]| percent_decode(text).collect::<Vec<u8>>();
    let mut columns: Vec<(String, Vec<u8>)> = Vec::new();
    let folders = file.iter().rev().skip(1).filter_map(|folder| {
        let folder = folder.as_encoded_bytes();
        let equals = folder.iter().position(|&byte| byte == b'=').filter(|&at| at > 0)?;
        let value = &folder[equals + 1..];
        let cell = if value == MISSING { Vec::new() } else { decode(value) };
        Some((decode_lossily(&decode(&folder[..equals]), None), cell))
    });
    for (name, cell) in folders {
        if columns.iter().all(|(known, _)| *known != name) {
            columns.push((name, cell));
        }
    }
    columns
}
