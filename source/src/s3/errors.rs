//! Says why a request failed, and nothing more: a server's refusal may repeat the request, with its token.

use std::error::Error;
use std::io;

const SECRETS: [&str; 3] = ["AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_ACCESS_KEY_ID"];
/// How object_store starts to quote a server.
const REFUSAL: &str = "Server returned";

pub fn explain(error: &object_store::Error) -> io::Error {
    let causes = std::iter::successors(Some(error as &dyn Error), |&error| error.source());
    let mut reason = without_body(&causes.last().unwrap_or(error).to_string());
    for secret in SECRETS.iter().filter_map(|name| std::env::var(name).ok()) {
        reason = if secret.is_empty() { reason } else { reason.replace(&secret, "…") };
    }
    let is_busy = ["answered 503", "answered 429"].iter().any(|status| reason.contains(status));
    let cure = match error {
        _ if is_busy => "; it stayed busy for minutes, so try again later or with fewer workers",
        object_store::Error::NotFound { .. } => "",
        object_store::Error::InvalidPath { .. } => {
            "; rename that key, or give a prefix that leaves it out"
        }
        _ if error.to_string().contains("/latest/api/token") => {
            "; no credentials were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_SKIP_SIGNATURE=true for a public bucket"
        }
        _ => "; check the credentials, AWS_REGION and AWS_ENDPOINT_URL",
    };
    let kind = match error {
        object_store::Error::PermissionDenied { .. } => io::ErrorKind::PermissionDenied,
        _ if is_busy => io::ErrorKind::ResourceBusy,
        _ => io::ErrorKind::Other,
    };
    io::Error::new(kind, format!("{reason}{cure}"))
}

/// Keeps only the status and S3's error code of what a server said.
fn without_body(reason: &str) -> String {
    let Some((_, said)) = reason.split_once(REFUSAL) else { return reason.into() };
    let status = said.split_once("status code: ").and_then(|(_, rest)| rest.split(':').next());
    let code = said.split_once("<Code>").and_then(|(_, rest)| rest.split('<').next());
    let code = code.map(|code| format!(" ({})", code.escape_debug())).unwrap_or_default();
    format!("the server answered {}{code}", status.unwrap_or("with an error"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_status_and_the_code_are_repeated() {
        let said = "Server returned non-2xx status code: 400 Bad Request: \
            <Error><Code>InvalidToken</Code><Token-0>hush</Token-0></Error>";
        assert_eq!(without_body(said), "the server answered 400 Bad Request (InvalidToken)");
        assert_eq!(
            without_body("Server returned error response: hush"),
            "the server answered with an error"
        );
    }
}
