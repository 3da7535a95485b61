//! LTSV: `name:value` pairs between tabs.

use bstr::ByteSlice;

use crate::batch::Flaw;
use crate::format::named::Members;

/// The name and value of each field of a line, or `None` for a field that is not a pair.
pub fn pairs(line: &[u8]) -> impl Iterator<Item = Option<(&[u8], &[u8])>> {
    let is_name = |name: &[u8]| {
        !name.is_empty()
            && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(byte))
    };
    let fields = line.split_str("\t").filter(|field| !field.is_empty());
    fields.map(move |field| field.split_once_str(":").filter(|(name, _)| is_name(name)))
}

/// The last value of a name. The usual access-log names work too: `client` finds LTSV's `host`, and `bytes` its `size`.
pub fn find<'a>(line: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let value = |name: &str| {
        pairs(line).flatten().filter(|own| own.0 == name.as_bytes()).last().map(|own| own.1)
    };
    let of_request = |index| value("req").or_else(|| value("request"))?.split_str(" ").nth(index);
    value(name).or_else(|| match name {
        "client" => value("host").or_else(|| value("remote_addr")),
        "bytes" => value("size").or_else(|| value("body_bytes_sent")),
        "method" => of_request(0),
        "path" => value("uri").or_else(|| of_request(1))?.split_str("?").next(),
        _ => None,
    })
}

pub fn list(line: &[u8], members: &mut Members) -> Result<(), Flaw> {
    for (name, value) in pairs(line).flatten() {
        let id = members.open(name)?;
        members.cells.extend_from_slice(value);
        members.close(id);
    }
    Ok(())
}
