//! The hosts file.

use std::net::{IpAddr, SocketAddr};

use std::{fmt, io};

use brc_proto::DEFAULT_PORT;

/// One line of the hosts file. It stands for as many workers as it has addresses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Host {
    pub name: String,
    pub port: u16,
}

impl Host {
    /// The error is the first bad line, with its number.
    pub fn parse_all(text: &str) -> Result<Vec<Self>, (u64, String)> {
        let mut hosts = Vec::new();
        for (number, line) in
            (1..).zip(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").split(['\n', '\r']))
        {
            let line = line.split('#').next().unwrap_or_default().trim();
            if !line.is_empty() {
                hosts.push(Self::parse(line).ok_or_else(|| (number, line.into()))?);
            }
        }
        Ok(hosts)
    }

    pub fn parse(line: &str) -> Option<Self> {
        let (name, port) = match line.rsplit_once(':').filter(|_| !line.ends_with(']')) {
            Some((name, port)) => (name, port.parse().ok().filter(|&port| port != 0)?),
            None => (line, DEFAULT_PORT),
        };
        if let Some(bracketed) = name.strip_prefix('[') {
            return Some(Self {
                name: bracketed.strip_suffix(']')?.parse::<IpAddr>().ok()?.to_string(),
                port,
            });
        }
        let is_name = !name.is_empty()
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte));
        is_name.then(|| Self { name: name.into(), port })
    }

    /// The name that the worker's certificate must carry, whichever address it is reached at.
    pub fn tls_name(&self) -> &str {
        self.name.trim_end_matches('.')
    }

    /// Sorted, as name servers shuffle them.
    pub async fn resolve(&self) -> io::Result<Vec<SocketAddr>> {
        let mut addresses: Vec<SocketAddr> =
            tokio::net::lookup_host((self.name.as_str(), self.port)).await?.collect();
        addresses.sort();
        addresses.dedup();
        Ok(addresses)
    }
}

impl fmt::Display for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, port } = self;
        if name.contains(':') {
            write!(formatter, "[{name}]:{port}")
        } else {
            write!(formatter, "{name}:{port}")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_line_is_read() {
        let hosts =
            Host::parse_all("\u{feff}# all\r\n\r\na.example\r\n b:80 # second\n[::1]\n[::1]:9")
                .unwrap();
        assert_eq!(
            hosts.iter().map(Host::to_string).collect::<Vec<_>>(),
            ["a.example:7171", "b:80", "[::1]:7171", "[::1]:9"]
        );
    }

    #[test]
    fn a_bad_line_is_named() {
        for line in ["::1", "a:0", "a:99999", "a b", "http://a:1", "[a]:1", ":1"] {
            assert_eq!(Host::parse_all(&format!("ok\n{line}\n")), Err((2, line.into())));
        }
        assert_eq!(Host::parse_all("# nothing\n"), Ok(Vec::new()));
    }
}
