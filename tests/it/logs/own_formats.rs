//! What `--line-format` knows of the variables of nginx and the directives of Apache.

use super::is_one_bad_row;
use crate::support::{prints, refuses};

/// One line, read by a format, has these cells.
#[track_caller]
fn reads(format: &str, line: &str, columns: &str, cells: &str) {
    let args = ["--line-format", format, "-g", columns];
    prints(format!("{line}\n").repeat(2), &args, &format!("{columns},count\n{cells},2"));
}

#[test]
fn escapes_follow_the_server() {
    let with = |escape: &str| format!(r#"log_format a {escape} '$status $x "$http_user_agent"';"#);
    let columns = "x,http_user_agent";
    reads(&with(""), r#"200 \xC3\xA9\\ "\x22\n""#, columns, r#"é\\,"""\n""#);
    reads(&with("escape=none"), r#"200 \x41 "C:\new\""#, columns, r"\x41,C:\new\");
    reads(&with("escape=none"), r#"200  "a "b" c""#, columns, r#","a ""b"" c""#);
    reads(&with("escape=json"), r#"200 \u00e9 "a\/\\""#, columns, r"é,a/\");
    reads(r#"%u "%{X}i""#, r#"b\xc3\xbc\\ "a\tb""#, "remote_user,http_x", r"bü\,a\tb");
}

#[test]
fn the_times_of_several_upstreams_are_their_sum() {
    for format in
        ["$status $upstream_response_time $pipe", r#"$status "$upstream_response_time" $pipe"#]
    {
        let quote = if format.contains('"') { "\"" } else { "" };
        let times = ["0.009", "0.004, 0.015", "-", "- : 0.100, -", "-, -"];
        let content = times.map(|time| format!("200 {quote}{time}{quote} p\n")).concat();
        let args = ["--line-format", format, "-f", "upstream_response_time", "-a", "count,sum"];
        prints(content, &args, "upstream_response_time_count,upstream_response_time_sum\n3,0.128");
    }
    reads(
        "$upstream_status $upstream_addr",
        "502, 200 a:1, b:2",
        "upstream_status",
        "\"502, 200\"",
    );
}

#[test]
fn apaches_times_in_parts_and_its_rarer_directives() {
    let format = "%{%d/%b/%Y %T}t.%{msec_frac}t %{%z}t %>s";
    let args = ["--line-format", format, "-g", "time_local:hour", "--tz", "Europe/Berlin"];
    prints("01/Jul/2026 09:19:47.568 +0000 200\n", &args, "time_local,count\n2026-07-01T11,1");
    reads("%{%c}t %>s", "Wed Jul  1 09:19:47 2026 200", "status", "200");
    reads("%{%c}t %>s", "Sat Jul 11 09:19:47 2026 200", "status", "200");
    reads(
        r#"%{begin}t %^FB "%{Referer}>i""#,
        r#"[01/Jul/2026:09:19:47 +0000] 120 "/a""#,
        "time_to_first_byte_us,http_referer",
        "120,/a",
    );
}

#[test]
fn a_field_holds_its_closing_text_only_where_that_is_the_one_reading() {
    reads("%m %U %>s %b", "GET /my file.html 200 100", "uri,status", "/my file.html,200");
    reads("$remote_addr:$remote_port $status", "2001:db8::1:443 200", "remote_addr", "2001:db8::1");
    let args = ["--line-format", "%m %U %>s %b", "-g", "status"];
    is_one_bad_row("GET /a 200 100", "GET /error 404 200 100", &args, "\"uri\"");
}

#[test]
fn padding_and_fields_of_another_kind_shift_nothing() {
    let content = "Mar 31 10:00:00 web1 sshd: a\nApr  1 10:00:01 web1 sshd: b\n";
    let format = "$month $day $time $host $program: $message";
    refuses(content, &["--line-format", format, "-g", "host"], 1, &["in.txt:2:", "\"day\""]);
    reads("$host $args $status", "a  200", "args,status", ",200");
    let args = ["--line-format", "$remote_addr $x $request_time $y", "-g", "y"];
    for bad in ["192.0.2.1 a b 0.5 c", "nginx: 192.0.2.1 0.1 0.5 c"] {
        is_one_bad_row("192.0.2.1 a 0.5 c", bad, &args, "leaves its format");
    }
}
