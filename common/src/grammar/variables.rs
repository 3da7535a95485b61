//! What is known of a variable by its name. Apache's directives go by nginx's names.

use super::field::{Field, Meaning, Shape};

/// The field of a variable, as far as its name tells.
pub fn field(name: &str) -> Field {
    let (shape, meaning) = match name {
        "status" => (Shape::Status, Meaning::AsWritten),
        "upstream_response_time"
        | "upstream_connect_time"
        | "upstream_header_time"
        | "upstream_queue_time"
        | "upstream_first_byte_time"
        | "upstream_session_time" => (Shape::Decimals, Meaning::Sum),
        // These are the names that AWS gives the times of its load balancers.
        "request_processing_time"
        | "target_processing_time"
        | "backend_processing_time"
        | "response_processing_time" => (Shape::Decimal, Meaning::MinusOneIsMissing),
        "client:port" | "target:port" | "backend:port" => (Shape::Word, Meaning::Socket),
        _ => (shape(name), Meaning::AsWritten),
    };
    let blanks = match name {
        "time_local" => 1,
        "request" => 2,
        _ => 0,
    };
    Field { blanks, meaning, ..Field::new(name, shape) }
}

fn shape(name: &str) -> Shape {
    match name {
        "body_bytes_sent"
        | "bytes_sent"
        | "bytes_received"
        | "bytes_transferred"
        | "request_length"
        | "connection"
        | "connection_requests"
        | "pid"
        | "remote_port"
        | "server_port"
        | "request_time_ms"
        | "request_time_us"
        | "time_sec"
        | "time_msec"
        | "time_usec"
        | "time_msec_frac"
        | "time_usec_frac"
        | "time_to_first_byte_us" => Shape::Count,
        "request_time" | "session_time" | "connection_time" | "msec" | "gzip_ratio" => {
            Shape::Decimal
        }
        "upstream_status"
        | "upstream_response_length"
        | "upstream_bytes_received"
        | "upstream_bytes_sent" => Shape::Decimals,
        "time_local" | "time_iso8601" => Shape::Time,
        "remote_addr" | "realip_remote_addr" | "proxy_protocol_addr" | "server_addr" => {
            Shape::Hosts
        }
        "remote_user" => Shape::User,
        "host"
        | "server_name"
        | "remote_ident"
        | "request_method"
        | "server_protocol"
        | "scheme"
        | "ssl_protocol"
        | "ssl_cipher"
        | "upstream_cache_status"
        | "pipe" => Shape::Word,
        _ => Shape::Text,
    }
}

/// Whether a server writes nothing for it on ordinary lines, where it writes `-` for others.
pub fn is_often_empty(name: &str) -> bool {
    matches!(
        name,
        "args" | "query_string" | "is_args" | "https" | "remote_user" | "request_completion"
    )
}

/// Whether its value may have blanks: a path that the server has decoded, or what a client has sent.
pub fn may_have_blanks(name: &str) -> bool {
    matches!(
        name,
        "uri" | "document_uri" | "request_uri" | "request_filename" | "request" | "remote_user"
    ) || name.starts_with("http_")
        || name.starts_with("sent_http_")
}

/// Whether it is a client's name for itself, in which some servers and proxies leave quotes as they are.
pub fn is_agent(name: &str) -> bool {
    matches!(name, "agent" | "user_agent" | "http_user_agent")
}
