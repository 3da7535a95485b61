//! Messages that break the protocol, and its version.

/// The protocol's version. Raise it when a peer that ignored a new field would give a wrong answer, or refuse a valid
/// message.
pub const PROTOCOL: u32 = 6;

/// A message that breaks the protocol.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Invalid {
    #[error("invalid message: {0}")]
    Message(&'static str),
    #[error(
        "protocol mismatch: one side speaks version {PROTOCOL} and the other {0}; run the same release of brc on the coordinator and its workers"
    )]
    Protocol(u32),
}

impl From<&'static str> for Invalid {
    fn from(problem: &'static str) -> Self {
        Self::Message(problem)
    }
}

impl From<Invalid> for tonic::Status {
    fn from(invalid: Invalid) -> Self {
        match invalid {
            Invalid::Message(_) => Self::invalid_argument(invalid.to_string()),
            Invalid::Protocol(_) => Self::failed_precondition(invalid.to_string()),
        }
    }
}
