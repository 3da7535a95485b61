//! Tells which user of this host has made a connection over loopback.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::net::{IpAddr, SocketAddr};

/// Linux lists every TCP socket here, with its owner. A client may reach IPv4 through an IPv6 socket.
const TABLES: [&str; 2] = ["/proc/net/tcp", "/proc/net/tcp6"];
const ESTABLISHED: &str = "01";
const ROOT: u32 = 0;
/// A table is read in parts, and can miss a socket if others come and go meanwhile.
const TRIES: usize = 3;

/// Whom a worker serves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// Whoever can connect. With TLS, that takes a certificate.
    Anyone,
    /// The worker's own user, and root. It listens on loopback.
    OwnUser,
}

impl Audience {
    /// Whether this system says who owns a connection.
    pub fn can_be_told() -> bool {
        File::open(TABLES[0]).is_ok()
    }
}

/// Whether the worker's own user, or root, has connected from `theirs` to `ours`. It may block for some milliseconds.
pub fn is_trusted(theirs: SocketAddr, ours: SocketAddr) -> bool {
    let in_table = |table| owner(BufReader::new(File::open(table).ok()?), theirs, ours);
    let user = (0..TRIES).find_map(|_| TABLES.into_iter().find_map(in_table));
    user.is_some_and(|user| user == ROOT || user == rustix::process::geteuid().as_raw())
}

/// The user whose open socket leads from one address to another, by lines such as
///
/// ```text
///    0: 0100007F:D2F0 0100007F:1C03 01 00000000:00000000 00:00000000 00000000  1000   0 52011 ...
///       from          to            state                                      user     inode
/// ```
fn owner(table: impl BufRead, from: SocketAddr, to: SocketAddr) -> Option<u32> {
    let is = |text: &str, address: SocketAddr| {
        parse_address(text) == Some((address.ip().to_canonical(), address.port()))
    };
    table.lines().map_while(io::Result::ok).find_map(|line| {
        match line.split_ascii_whitespace().collect::<Vec<_>>()[..] {
            // A socket that was closed has no inode, and is listed as root's.
            [_, own, peer, ESTABLISHED, _, _, _, user, _, inode, ..]
                if inode != "0" && is(own, from) && is(peer, to) =>
            {
                user.parse().ok()
            }
            _ => None,
        }
    })
}

/// The host is written as 32-bit words in the machine's byte order, so `0100007F` is 127.0.0.1.
fn parse_address(text: &str) -> Option<(IpAddr, u16)> {
    let (host, port) = text.split_once(':')?;
    let mut bytes = Vec::new();
    for start in (0..host.len()).step_by(8) {
        bytes.extend(u32::from_str_radix(host.get(start..start + 8)?, 16).ok()?.to_ne_bytes());
    }
    let host = match <[u8; 4]>::try_from(bytes) {
        Ok(short) => IpAddr::from(short),
        Err(bytes) => IpAddr::from(<[u8; 16]>::try_from(bytes).ok()?).to_canonical(),
    };
    Some((host, u16::from_str_radix(port, 16).ok()?))
}

#[cfg(all(test, target_endian = "little"))]
mod tests {
    use super::*;

    #[test]
    fn only_an_open_socket_between_the_two_addresses_has_an_owner() {
        let (from, to) = ("127.0.0.1:54000".parse().unwrap(), "127.0.0.1:7171".parse().unwrap());
        let find = |own: &str, peer: &str, state: &str, inode: u32| {
            let line = format!("0: {own} {peer} {state} 0:0 00:0 0 1000 0 {inode} 1\n");
            owner(line.as_bytes(), from, to)
        };
        assert_eq!(find("0100007F:D2F0", "0100007F:1C03", "01", 5), Some(1000));
        let mapped = |port| format!("0000000000000000FFFF00000100007F:{port}");
        assert_eq!(find(&mapped("D2F0"), &mapped("1C03"), "01", 5), Some(1000));
        // The worker's own end, another host's address, and a socket that was closed.
        assert_eq!(find("0100007F:1C03", "0100007F:D2F0", "01", 5), None);
        assert_eq!(find("0200007F:D2F0", "0100007F:1C03", "01", 5), None);
        assert_eq!(find("0100007F:D2F0", "0100007F:1C03", "05", 0), None);
    }
}
