//! Makes a bucket's client from the environment.

use std::env::var_os;
use std::time::Duration;

use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey as Key};
use object_store::{BackoffConfig, ClientConfigKey, Error, RetryConfig};
use rustix::process::{Resource, getrlimit};

/// These two leave time for more tries before a coordinator gives up on a silent worker.
const LONGEST_BACKOFF: Duration = Duration::from_secs(2);
const LONGEST_SILENCE: &str = "10s";
/// Generous, because requests share the link, and one that is making progress may still take long.
const LONGEST_REQUEST: &str = "1h";
const MOST_SOCKETS: u64 = 256;

/// The most sockets for requests under way. As many again may be idle.
pub fn most_sockets() -> usize {
    (getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX) / 4).clamp(1, MOST_SOCKETS) as usize
}

pub fn connect(bucket: &str) -> object_store::Result<AmazonS3> {
    let backoff = BackoffConfig { max_backoff: LONGEST_BACKOFF, ..BackoffConfig::default() };
    let mut builder = AmazonS3Builder::from_env()
        .with_bucket_name(bucket)
        .with_retry(RetryConfig { backoff, ..RetryConfig::default() })
        .with_config(Key::Client(ClientConfigKey::PoolMaxIdlePerHost), most_sockets().to_string());
    for (variable, key, time) in [
        ("AWS_TIMEOUT", ClientConfigKey::Timeout, LONGEST_REQUEST),
        ("AWS_READ_TIMEOUT", ClientConfigKey::ReadTimeout, LONGEST_SILENCE),
    ] {
        if var_os(variable).is_none() {
            builder = builder.with_config(Key::Client(key), time);
        }
    }
    let has = |key| builder.get_config_value(&key).is_some();
    let others = [
        Key::AccessKeyId,
        Key::WebIdentityTokenFile,
        Key::ContainerCredentialsRelativeUri,
        Key::ContainerAuthorizationTokenFile,
    ];
    let is_on = |key| {
        builder
            .get_config_value(&key)
            .is_some_and(|value| ["1", "true", "on", "yes", "y"].contains(&&*value.to_lowercase()))
    };
    // Without the token file, object_store would ignore this URI and use the instance's role instead.
    if has(Key::ContainerCredentialsFullUri)
        && !others.into_iter().any(has)
        && !is_on(Key::SkipSignature)
    {
        return Err(misfit(
            "AWS_CONTAINER_CREDENTIALS_FULL_URI needs AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
        ));
    }
    let named = [Key::S3Endpoint, Key::Endpoint]
        .into_iter()
        .find_map(|key| Some((key, builder.get_config_value(&key)?)));
    let Some((key, endpoint)) = named else { return builder.build() };
    let (scheme, rest) = endpoint
        .split_once("://")
        .ok_or_else(|| misfit("AWS_ENDPOINT_URL must start with https:// or http://"))?;
    if is_on(Key::VirtualHostedStyleRequest) {
        builder = builder.with_config(key, format!("{scheme}://{}", with_bucket(rest, bucket)?));
    }
    // As with the AWS tools, to name such an endpoint is to allow it.
    if scheme == "http" && var_os("AWS_ALLOW_HTTP").is_none() {
        builder = builder.with_allow_http(true);
    }
    builder.build()
}

/// A virtual-hosted request names its bucket only in its host.
fn with_bucket(address: &str, bucket: &str) -> object_store::Result<String> {
    let host = address.split([':', '/']).next().unwrap_or_default();
    if host.starts_with('[') || host.parse::<std::net::Ipv4Addr>().is_ok() {
        return Err(misfit(
            "AWS_VIRTUAL_HOSTED_STYLE_REQUEST needs a host name in AWS_ENDPOINT_URL, to put the bucket's before",
        ));
    }
    let has_bucket = host.strip_prefix(bucket).is_some_and(|rest| rest.starts_with('.'));
    Ok(if has_bucket { address.into() } else { format!("{bucket}.{address}") })
}

fn misfit(reason: &'static str) -> Error {
    Error::Generic { store: "S3", source: reason.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_virtual_host_always_names_the_bucket() {
        for (address, want) in [
            ("s3.test:9000", "logs.s3.test:9000"),
            ("logs.s3.test", "logs.s3.test"),
            ("logs2.s3.test", "logs.logs2.s3.test"),
        ] {
            assert_eq!(with_bucket(address, "logs").unwrap(), want);
        }
        assert!(
            ["127.0.0.1:80", "[::1]:80"]
                .iter()
                .all(|address| with_bucket(address, "logs").is_err())
        );
    }
}
