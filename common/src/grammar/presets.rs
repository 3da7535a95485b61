//! The line formats that need no flag.

use super::config;
use super::template::{Field, Shape, Template};

/// A format that has gained fields over time: its versions, the shortest first.
pub type Versions = Vec<Template>;

/// Common and combined: without a virtual host, and with one.
pub fn access() -> [Versions; 2] {
    let texts =
        [r#"$client $ident $user [$time] "$request" $status $bytes"#, r#" "$referer" "$agent""#];
    let plain = [("ident", Shape::Name), ("time", Shape::Time), ("bytes", Shape::Count)];
    let hosted = [("client", Shape::Address), ("time", Shape::Time), ("bytes", Shape::Count)];
    [versions("", &texts, &plain, Shape::Text), versions("$vhost ", &texts, &hosted, Shape::Text)]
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
    ];
    let counts = ["elb_status_code", "target_status_code", "received_bytes", "sent_bytes"];
    versions("", &texts, &counts.map(|name| (name, Shape::Count)), Shape::Word)
}

/// The names after `#Fields:`, if a line starts so.
pub fn w3c_names(line: &[u8]) -> Option<Vec<String>> {
    let names = String::from_utf8_lossy(line.strip_prefix(b"#Fields:")?);
    Some(names.split_ascii_whitespace().map(String::from).collect())
}

pub fn w3c(names: Vec<String>, separator: u8) -> Template {
    let field = |name| Field { name, shape: Shape::Word, blanks: 0, closing: vec![separator] };
    let mut fields: Vec<Field> = names.into_iter().map(field).collect();
    fields.last_mut().into_iter().for_each(|last| last.closing.clear());
    Template { opening: Vec::new(), fields, separator, allows_more: false }
}

/// The whole line.
pub fn line() -> Template {
    Template::of(config::nginx("$line"))
}

fn versions(start: &str, texts: &[&str], shapes: &[(&str, Shape)], usual: Shape) -> Versions {
    let version = |count: usize| {
        let mut template = Template::of(config::nginx(&[start, &texts[..count].concat()].concat()));
        for field in template.fields.iter_mut().filter(|field| field.shape == Shape::Text) {
            let own = shapes.iter().find(|(name, _)| *name == field.name);
            field.shape = own.map_or(usual, |&(_, shape)| shape);
        }
        template
    };
    (1..=texts.len()).map(version).collect()
}
