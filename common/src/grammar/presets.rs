//! The line formats that need no flag.

use super::config::{self, LineFormat};
use super::field::{Escapes, Field, Meaning, Piece, Shape};
use super::template::Template;

/// The names that Linux's firewall writes once for each layer of a packet.
pub const NAMES_OF_LAYERS: &[&str] = &["LEN", "ID"];

/// A format that has gained fields over time: its versions, the shortest first.
pub type Versions = Vec<Template>;

/// Common and combined: without a virtual host, and with one.
pub fn access() -> [Versions; 2] {
    let texts =
        [r#"$client $ident $user [$time] "$request" $status $bytes"#, r#" "$referer" "$agent""#];
    let shape = |name: &str, client| match name {
        "client" => client,
        "vhost" | "ident" => Shape::Host,
        "user" => Shape::User,
        "time" => Shape::Time,
        "bytes" => Shape::Count,
        _ => Shape::Word,
    };
    // After a virtual host, the client may not be `-`. Otherwise `192.0.2.1 - some one [` would fit both formats.
    [
        versions("", &texts, &|name| shape(name, Shape::Hosts)),
        versions("$vhost ", &texts, &|name| shape(name, Shape::Address)),
    ]
}

/// AWS's Application Load Balancer.
pub fn alb() -> Versions {
    let texts = [
        concat!(
            "$type $time $elb ${client:port} ${target:port} $request_processing_time ",
            "$target_processing_time $response_processing_time $elb_status_code $target_status_code ",
            r#"$received_bytes $sent_bytes "$request" "$user_agent" $ssl_cipher $ssl_protocol "#,
            r#"$target_group_arn "$trace_id""#,
        ),
        r#" "$domain_name" "$chosen_cert_arn""#,
        r#" $matched_rule_priority $request_creation_time "$actions_executed""#,
        r#" "$redirect_url" "$error_reason""#,
        r#" "${target:port_list}" "$target_status_code_list""#,
        r#" "$classification" "$classification_reason""#,
        " $conn_trace_id",
        r#" "$transformed_host" "$transformed_uri" "$request_transform_status""#,
        " $ip_address",
    ];
    let mut versions = versions("", &texts, &|name| match name {
        "time" | "request_creation_time" => Shape::Time,
        "elb_status_code" | "target_status_code" => Shape::Status,
        "received_bytes" | "sent_bytes" | "matched_rule_priority" => Shape::Count,
        _ => Shape::Word,
    });
    // AWS adds some fields with quotes and some without, and this one is read either way.
    let fields = versions.iter_mut().flat_map(|version| &mut version.fields);
    fields
        .filter(|field| field.name == "ip_address")
        .for_each(|field| field.escapes = Escapes::OwnQuotes);
    versions
}

/// HAProxy's HTTP log, with no captured headers, and with one or two lists of them.
pub fn haproxy() -> [Versions; 3] {
    const START: &str = concat!(
        "$client_ip:$client_port [$request_date] $frontend_name $backend_name/$backend_server ",
        "$time_request/$time_queue/$time_connect/$time_response/$time_active $status_code $bytes_read ",
        "$request_cookie $response_cookie $termination_state $actconn/$feconn/$beconn/$srv_conn/$retries ",
        "$srv_queue/$backend_queue ",
    );
    let shape = |name: &str| match name {
        "client_ip" => Shape::Hosts,
        "request_date" => Shape::Time,
        "client_port" | "actconn" | "feconn" | "beconn" | "srv_conn" | "srv_queue"
        | "backend_queue" => Shape::Count,
        "time_request" | "time_queue" | "time_connect" | "time_response" | "status_code" => {
            Shape::Decimal
        }
        "request_headers" | "response_headers" | "headers" => Shape::Text,
        _ => Shape::Word,
    };
    ["", "{$request_headers} {$response_headers} ", "{$headers} "].map(|headers| {
        let mut versions = versions(&[START, headers].concat(), &[r#""$request""#], &shape);
        let fields = versions.iter_mut().flat_map(|version| &mut version.fields);
        fields
            .filter(|field| field.shape == Shape::Decimal)
            .for_each(|field| field.meaning = Meaning::MinusOneIsMissing);
        versions
    })
}

/// Envoy's default format, and Istio's.
pub fn envoy() -> [Versions; 2] {
    const START: &str = r#"[$start_time] "$request" $response_code $response_flags "#;
    const MIDDLE: &str = concat!(
        "$bytes_received $bytes_sent $duration $upstream_service_time ",
        r#""$x_forwarded_for" "$user_agent" "$request_id" "$authority" "$upstream_host""#,
    );
    let shape = |name: &str| match name {
        "start_time" => Shape::Time,
        "response_code" => Shape::Status,
        "duration" | "upstream_service_time" => Shape::Count,
        _ => Shape::Word,
    };
    let details = r#"$response_code_details $termination_details "$upstream_failure_reason" "#;
    let addresses = " $upstream_cluster $upstream_local_address $downstream_local_address $downstream_remote_address";
    [
        versions(START, &[MIDDLE], &shape),
        versions(START, &[&[details, MIDDLE, addresses].concat()], &shape),
    ]
}

/// The access log of a bucket of S3.
pub fn s3() -> Versions {
    let texts = [
        concat!(
            r#"$bucket_owner $bucket [$time] $remote_ip $requester $request_id $operation $key "$request" "#,
            r#"$http_status $error_code $bytes_sent $object_size $total_time $turn_around_time "$referer" "#,
            r#""$user_agent" $version_id"#,
        ),
        " $host_id $signature_version $cipher_suite $authentication_type $host_header $tls_version",
        " $access_point_arn",
        " $acl_required",
    ];
    versions("", &texts, &|name| match name {
        "time" => Shape::Time,
        "remote_ip" => Shape::Host,
        "http_status" => Shape::Status,
        "object_size" | "total_time" | "turn_around_time" => Shape::Count,
        _ => Shape::Word,
    })
}

/// AWS's Classic Load Balancer.
pub fn elb() -> Versions {
    let texts = [
        concat!(
            "$time $elb $client_ip:$client_port ${backend:port} $request_processing_time $backend_processing_time ",
            r#"$response_processing_time $elb_status_code $backend_status_code $received_bytes $sent_bytes "$request""#,
        ),
        r#" "$user_agent" $ssl_cipher $ssl_protocol"#,
    ];
    versions("", &texts, &|name| match name {
        "time" => Shape::Time,
        "client_ip" => Shape::Hosts,
        "elb_status_code" | "backend_status_code" => Shape::Status,
        "client_port" | "received_bytes" | "sent_bytes" => Shape::Count,
        _ => Shape::Word,
    })
}

/// AWS's Network Load Balancer.
pub fn nlb() -> Versions {
    let texts = [
        concat!(
            "$type $version $time $elb $listener $client_ip:$client_port ${destination:port} $connection_time ",
            "$tls_handshake_time $received_bytes $sent_bytes $incoming_tls_alert $chosen_cert_arn ",
            "$chosen_cert_serial $tls_cipher $tls_protocol_version $tls_named_group $domain_name",
        ),
        " $alpn_fe_protocol $alpn_be_protocol $alpn_client_preference_list",
        " $tls_connection_creation_time",
    ];
    let mut versions = versions("", &texts, &|name| match name {
        "time" | "tls_connection_creation_time" => Shape::Time,
        "client_ip" => Shape::Hosts,
        "version" => Shape::Decimal,
        "client_port" | "tls_handshake_time" | "received_bytes" | "sent_bytes" => Shape::Count,
        _ => Shape::Word,
    });
    let fields = versions.iter_mut().flat_map(|version| &mut version.fields);
    fields
        .filter(|field| field.shape == Shape::Time)
        .for_each(|field| field.meaning = Meaning::UtcClock);
    versions
}

/// The names in a W3C log's `#Fields:` line, or in Zeek's `#fields`.
pub fn w3c_names(line: &[u8]) -> Option<Vec<String>> {
    let names = line.strip_prefix(b"#Fields:").or_else(|| line.strip_prefix(b"#fields\t"))?;
    Some(String::from_utf8_lossy(names).split_ascii_whitespace().map(String::from).collect())
}

/// The standard has all times in UTC, so `is_utc` holds unless the log says otherwise.
pub fn w3c(names: &[String], separator: u8, is_utc: bool) -> Template {
    listed(names, separator, |name| {
        let shape = match name {
            "date" | "time" => Shape::Time,
            "sc-status" | "sc-substatus" | "sc-win32-status" | "sc-bytes" | "cs-bytes"
            | "bytes" | "s-port" | "c-port" => Shape::Count,
            "time-taken" | "time-to-first-byte" => Shape::Decimal,
            _ => Shape::Word,
        };
        let meaning = if name == "time" && is_utc { Meaning::UtcClock } else { Meaning::AsWritten };
        Field { escapes: Escapes::OwnQuotes, meaning, ..Field::new(name, shape) }
    })
}

pub fn zeek(names: &[String]) -> Template {
    listed(names, b'\t', |name| Field { escapes: Escapes::Hex, ..Field::new(name, Shape::Word) })
}

/// The whole line.
pub fn line() -> Template {
    listed(&["line".into()], b' ', |name| Field::new(name, Shape::Text))
}

/// Just these fields, with one separator between each two.
fn listed(names: &[String], separator: u8, field: impl Fn(&str) -> Field) -> Template {
    let field =
        |name: &String| Field { closing: vec![separator], may_be_empty: true, ..field(name) };
    let mut fields: Vec<Field> = names.iter().map(field).collect();
    fields.last_mut().into_iter().for_each(|last| last.closing.clear());
    Template { opening: Vec::new(), fields, separator, allows_more: false }
}

/// Each of `texts` has the fields that a version added. `shape` gives the kind of those that nginx has no name for.
fn versions(start: &str, texts: &[&str], shape: &dyn Fn(&str) -> Shape) -> Versions {
    let version = |count: usize| {
        let mut pieces = config::nginx(&[start, &texts[..count].concat()].concat());
        for piece in &mut pieces {
            if let Piece::Variable(field @ Field { shape: Shape::Text, .. }) = piece {
                field.shape = shape(&field.name);
            }
        }
        let mut template = Template::of(LineFormat { pieces, escapes: Escapes::Server });
        // nginx writes nothing for a header or a user's name that is empty.
        let is_sent = |field: &&mut Field| matches!(field.shape, Shape::User | Shape::Hosts);
        template.fields.iter_mut().filter(is_sent).for_each(|field| field.may_be_empty = true);
        template
    };
    (1..=texts.len()).map(version).collect()
}
