//! Defines what a field of each kind may hold.

use brc_common::grammar::{Field, Shape};
use bstr::ByteSlice;

/// The fewest bytes of a time, as in `10:00`.
pub const SHORTEST_TIME: usize = 5;

/// Whether a byte may stand in the field. The blanks of a list are judged by their neighbours, and not here.
pub fn holds(field: &Field, separator: u8, byte: u8) -> bool {
    let is_letter = byte.is_ascii_alphanumeric() || !byte.is_ascii();
    match field.shape {
        Shape::Text | Shape::User => true,
        Shape::Quoted => byte != b'"',
        Shape::Word => byte != separator,
        Shape::Count | Shape::Status => matches!(byte, b'0'..=b'9' | b'-'),
        Shape::Decimal => matches!(byte, b'0'..=b'9' | b'-' | b'.'),
        Shape::Decimals => matches!(byte, b'0'..=b'9' | b'-' | b'.' | b',' | b':'),
        Shape::Time if byte == b' ' => field.closing.first().is_some_and(|&first| first != b' '),
        Shape::Time => is_letter || b"/:+-.,".contains(&byte),
        Shape::Host => is_in_name(byte) || b":[]%".contains(&byte),
        Shape::Hosts | Shape::Address => is_in_name(byte) || b":[]%,".contains(&byte),
    }
}

/// Whether a byte may stand in a host's name. `_`, `*` and `~` are those of nginx's patterns, and `@` stands for a
/// local socket.
pub fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii() || b".-_*~@".contains(&byte)
}

/// Whether the field goes on past `, ` and ` : `.
pub fn may_be_list(field: &Field) -> bool {
    matches!(field.shape, Shape::Text | Shape::Decimals | Shape::Hosts | Shape::Address)
        && !field.closing.starts_with(b" :")
}

/// The fewest bytes that the field has, but for a `-` in place of a time or a status.
pub fn least_length(field: &Field) -> usize {
    match field.shape {
        Shape::Address => 2,
        Shape::Time => SHORTEST_TIME,
        _ => usize::from(!field.may_be_empty),
    }
}

/// Whether a text is of the field's kind, given that the field [`holds`] each of its bytes.
pub fn is_of_kind(field: &Field, text: &[u8]) -> bool {
    match (field.shape, text) {
        (_, []) => field.may_be_empty,
        (shape, b"-") => shape != Shape::Address,
        (Shape::Text | Shape::Quoted | Shape::Word, _) => true,
        (Shape::Count | Shape::Decimal | Shape::Decimals, _) => true,
        (Shape::Status, _) => {
            text == b"0" || (text.len() == 3 && text.iter().all(u8::is_ascii_digit))
        }
        (Shape::Time, _) => is_time(text),
        (Shape::Host, _) => is_host(text),
        (Shape::Hosts | Shape::Address, _) => {
            let mut hosts = text.split(|byte| b", ".contains(byte));
            text.len() >= least_length(field)
                && hosts.all(|host| matches!(host, b"" | b":") || is_host(host))
        }
        (Shape::User, _) => {
            let is_other_field = |word: &[u8]| word == b"-" || is_ip_address(word);
            !text.contains(&b' ') || !text.split(|&byte| byte == b' ').any(is_other_field)
        }
    }
}

/// It has the marks of a date or a clock, or the digits of a count of seconds since 1970.
fn is_time(text: &[u8]) -> bool {
    let is_epoch =
        text.first_chunk::<9>().is_some_and(|start| start.iter().all(u8::is_ascii_digit));
    text.len() >= SHORTEST_TIME && (text.find_byteset(b":-/").is_some() || is_epoch)
}

/// A name or an address, perhaps with a port. So neither `nginx[32]:` nor `access.log:192.0.2.1` is one.
fn is_host(text: &[u8]) -> bool {
    let is_name = |name: &[u8]| !name.is_empty() && name.iter().all(|&byte| is_in_name(byte));
    let is_port = |port: &[u8]| !port.is_empty() && port.iter().all(u8::is_ascii_digit);
    let is_alone = |host: &[u8]| match host {
        [b'[', address @ .., b']'] => is_ipv6(address),
        _ => is_name(host) || is_ipv6(host),
    };
    let has_port =
        || text.rsplit_once_str(":").is_some_and(|(host, port)| is_port(port) && is_alone(host));
    is_alone(text) || has_port() || text == b"unix:"
}

/// `x` may stand for digits that were masked.
fn is_ipv6(text: &[u8]) -> bool {
    let address = text.split_once_str("%").map_or(text, |(address, _zone)| address);
    let colons = address.iter().filter(|&&byte| byte == b':').count();
    address.iter().all(|byte| byte.is_ascii_hexdigit() || b":.xX".contains(byte))
        && (colons >= 6 || address.contains_str("::"))
}

/// Whether a text is an IPv4 or IPv6 address with no port.
pub fn is_ip_address(text: &[u8]) -> bool {
    let is_number =
        |part: &[u8]| matches!(part.len(), 1..=3) && part.iter().all(u8::is_ascii_digit);
    let parts = || text.split(|&byte| byte == b'.');
    is_ipv6(text) || (parts().count() == 4 && parts().all(is_number))
}

/// It starts as `GET /` and `POST https://` do.
pub fn is_request(text: &[u8]) -> bool {
    let method = text.iter().take_while(|byte| byte.is_ascii_uppercase()).count();
    method >= "GET".len()
        && (text[method..].starts_with(b" /") || text[method..].starts_with(b" http"))
}

/// Whether a line looks like a web server's: it has a quoted request, or a time like `[03/Mar/2026:10:00:00 +0000]`.
pub fn is_of_server(line: &[u8]) -> bool {
    let ends_time = |end: usize| {
        let time = line[..end].last_chunk::<27>();
        matches!(time, Some([b'[', _, _, b'/', _, _, _, b'/', _, _, _, _, b':', ..]))
    };
    // nginx's error log quotes the request too, after its name.
    line.find_iter(" \"")
        .any(|at| is_request(&line[at + 2..]) && !line[..at].ends_with(b", request:"))
        || line.find_iter("] ").any(ends_time)
}

#[cfg(test)]
mod tests {
    use super::is_host;

    #[test]
    fn hosts_are_told_from_the_prefixes_of_other_programs() {
        for host in "192.0.2.1 192.0.2.1:80 shop.example:443 _ *.example ::1 [::1]:80 fe80::1%eth0 2001:db8:0:0:0:0:0:1:443 ::ffff:192.0.2.1 unix:".split(' ') {
            assert!(is_host(host.as_bytes()), "{host}");
        }
        for other in "nginx: nginx[32]: 10:00:01 2026-03-03T10:00:00.1Z access.log:192.0.2.1 12:192.0.2.1 [web] :80".split(' ') {
            assert!(!is_host(other.as_bytes()), "{other}");
        }
    }
}
