//! One worker, and where it is.

use std::fmt;
use std::net::SocketAddr;

use super::hosts::{Listener, Login};
use super::local::LocalWorker;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Local(LocalWorker),
    Remote {
        host: Listener,
        address: SocketAddr,
    },
    /// `node` counts the host's NUMA nodes from 0.
    Ssh {
        login: Login,
        node: usize,
    },
}

impl Target {
    pub fn address(&self) -> Option<SocketAddr> {
        match self {
            Self::Local(_) | Self::Ssh { .. } => None,
            Self::Remote { address, .. } => Some(*address),
        }
    }

    /// Two names may lead to one address.
    pub fn is_same(&self, other: &Self) -> bool {
        self == other || (self.address().is_some() && self.address() == other.address())
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local(worker) => write!(formatter, "local-{}", worker.index),
            Self::Remote { host, address } if host.name == address.ip().to_string() => {
                address.fmt(formatter)
            }
            Self::Remote { host, address } => write!(formatter, "{host} ({})", address.ip()),
            Self::Ssh { login, node: 0 } => write!(formatter, "ssh://{login}"),
            Self::Ssh { login, node } => write!(formatter, "ssh://{login} (worker {node})"),
        }
    }
}
