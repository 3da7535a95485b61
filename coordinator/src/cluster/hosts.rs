//! The hosts file.

use std::net::{IpAddr, SocketAddr};
use std::{fmt, io};

use brc_proto::DEFAULT_PORT;

const SSH_SCHEME: &str = "ssh://";

/// One line of the hosts file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Host {
    Listening(Listener),
    Ssh(Login),
}

/// `host[:port]`: as many running workers as the name has addresses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listener {
    pub name: String,
    pub port: u16,
}

/// `ssh://[user@]host[:port]`: a host where workers are started for the run. What is not given is left to ssh.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Login {
    pub user: Option<String>,
    pub name: String,
    pub port: Option<u16>,
}

/// Whether a text has only letters, digits and `.-_`, and cannot be taken for an option.
pub fn is_name(text: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b".-_".contains(&byte);
    !text.is_empty() && !text.starts_with('-') && text.bytes().all(is_plain)
}

fn name_and_port(text: &str) -> Option<(String, Option<u16>)> {
    let (name, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
        Some((name, port)) => (name, Some(port.parse().ok().filter(|&port| port != 0)?)),
        None => (text, None),
    };
    match name.strip_prefix('[') {
        Some(bracketed) => {
            Some((bracketed.strip_suffix(']')?.parse::<IpAddr>().ok()?.to_string(), port))
        }
        None => is_name(name).then(|| (name.into(), port)),
    }
}

fn write_name_and_port(
    formatter: &mut fmt::Formatter<'_>,
    name: &str,
    port: Option<u16>,
) -> fmt::Result {
    if name.contains(':') { write!(formatter, "[{name}]") } else { formatter.write_str(name) }?;
    port.iter().try_for_each(|port| write!(formatter, ":{port}"))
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

    fn parse(line: &str) -> Option<Self> {
        let Some(rest) = line.strip_prefix(SSH_SCHEME) else {
            return Listener::parse(line).map(Self::Listening);
        };
        let rest = rest.strip_suffix('/').unwrap_or(rest);
        let (user, rest) =
            rest.rsplit_once('@').map_or((None, rest), |(user, rest)| (Some(user), rest));
        let (name, port) = name_and_port(rest)?;
        // A directory service has users such as `ann@example.org`.
        let is_valid = user.is_none_or(|user| user.split('@').all(is_name));
        is_valid.then(|| Self::Ssh(Login { user: user.map(Into::into), name, port }))
    }

    /// Without a user or a port.
    pub fn name(&self) -> &str {
        let (Self::Listening(Listener { name, .. }) | Self::Ssh(Login { name, .. })) = self;
        name
    }
}

impl Listener {
    pub fn parse(text: &str) -> Option<Self> {
        name_and_port(text).map(|(name, port)| Self { name, port: port.unwrap_or(DEFAULT_PORT) })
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

impl fmt::Display for Listener {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_name_and_port(formatter, &self.name, Some(self.port))
    }
}

/// Without the scheme.
impl fmt::Display for Login {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.user.iter().try_for_each(|user| write!(formatter, "{user}@"))?;
        write_name_and_port(formatter, &self.name, self.port)
    }
}

impl fmt::Display for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Listening(listener) => listener.fmt(formatter),
            Self::Ssh(login) => write!(formatter, "{SSH_SCHEME}{login}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_line_is_read() {
        let hosts =
            Host::parse_all("\u{feff}# all\r\n\r\na.example\r\n b:80 # second\n[::1]\n[::1]:9\nssh://c\nssh://u@x.org@[::1]:22/")
                .unwrap();
        assert_eq!(
            hosts.iter().map(Host::to_string).collect::<Vec<_>>(),
            [
                "a.example:7171",
                "b:80",
                "[::1]:7171",
                "[::1]:9",
                "ssh://c",
                "ssh://u@x.org@[::1]:22"
            ]
        );
    }

    #[test]
    fn a_bad_line_is_named() {
        for line in [
            "::1",
            "a:0",
            "a:99999",
            "a b",
            "http://a:1",
            "[a]:1",
            ":1",
            "ssh://-oA",
            "ssh://-l@a",
            "ssh://a;b",
            "ssh://a/b",
            "ssh://",
        ] {
            assert_eq!(Host::parse_all(&format!("ok\n{line}\n")), Err((2, line.into())));
        }
        assert_eq!(Host::parse_all("# nothing\n"), Ok(Vec::new()));
    }
}
