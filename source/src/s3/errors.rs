//! Says why a request failed, and nothing more: a server's refusal may repeat the request, with its token.

use std::error::Error;
use std::io;

use brc_common::{Cause, Trouble};

const SECRETS: [&str; 3] = ["AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_ACCESS_KEY_ID"];
/// How object_store starts to quote a server.
const REFUSAL: &str = "Server returned";
/// The URL path that object_store requests from the instance metadata service when it finds no other credentials.
const INSTANCE_TOKEN: &str = "/latest/api/token";

/// object_store gives a server's status only within its text. That is taken apart here, and nowhere else.
pub fn explain(error: &object_store::Error) -> io::Error {
    let causes = std::iter::successors(Some(error as &dyn Error), |&error| error.source());
    let (status, mut answer) = without_body(&causes.last().unwrap_or(error).to_string());
    for secret in SECRETS.iter().filter_map(|name| std::env::var(name).ok()) {
        answer = if secret.is_empty() { answer } else { answer.replace(&secret, "…") };
    }
    let trouble = match error {
        _ if matches!(status, Some(429 | 503)) => Trouble::Busy,
        object_store::Error::NotFound { .. } => Trouble::NotFound,
        object_store::Error::InvalidPath { .. } => Trouble::BadKey,
        _ if error.to_string().contains(INSTANCE_TOKEN) => Trouble::NoCredentials,
        _ => Trouble::Other,
    };
    let kind = match error {
        object_store::Error::PermissionDenied { .. } => io::ErrorKind::PermissionDenied,
        _ if trouble == Trouble::Busy => io::ErrorKind::ResourceBusy,
        _ => io::ErrorKind::Other,
    };
    io::Error::new(kind, Cause::Request { answer, trouble })
}

/// The number of a server's status, and a text that keeps only that status and S3's error code.
fn without_body(reason: &str) -> (Option<u16>, String) {
    let Some((_, said)) = reason.split_once(REFUSAL) else { return (None, reason.into()) };
    let status = said.split_once("status code: ").and_then(|(_, rest)| rest.split(':').next());
    let code = said.split_once("<Code>").and_then(|(_, rest)| rest.split('<').next());
    let code = code.map(|code| format!(" ({})", code.escape_debug())).unwrap_or_default();
    let number = status.and_then(|status| status.get(..3)?.parse().ok());
    (number, format!("the server answered {}{code}", status.unwrap_or("with an error")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_status_and_the_code_are_repeated() {
        let said = "Server returned non-2xx status code: 400 Bad Request: \
            <Error><Code>InvalidToken</Code><Token-0>hush</Token-0></Error>";
        assert_eq!(
            without_body(said),
            (Some(400), "the server answered 400 Bad Request (InvalidToken)".into())
        );
        assert_eq!(
            without_body("Server returned error response: hush"),
            (None, "the server answered with an error".into())
        );
    }
}
