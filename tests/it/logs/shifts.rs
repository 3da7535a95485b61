//! Access logs with a prefix, or with other fields than the standard ones.

use super::is_one_bad_row;
use crate::support::{prints, refuses};

const LINE: &str =
    r#"192.0.2.1 - - [03/Mar/2026:10:00:00 +0000] "GET /a HTTP/1.1" 200 100 "-" "curl/8""#;
const COMBINED: &str = r#"$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent""#;

fn twice(line: &str) -> String {
    format!("{line}\n").repeat(2)
}

#[test]
fn a_prefix_is_never_the_client_and_the_hint_reads_past_it() {
    for (prefix, variable) in [
        ("nginx: ", "$prefix: "),
        ("2026-03-03T10:00:00Z ", "$prefix "),
        ("access.log:", "$prefix:"),
    ] {
        let (line, format) = (format!("{prefix}{LINE}"), format!("{variable}{COMBINED}"));
        refuses(twice(&line), &["-g", "client"], 1, &["--line-format", "$prefix"]);
        let args = ["--line-format", &format, "-g", "remote_addr,status"];
        prints(twice(&line), &args, "remote_addr,status,count\n192.0.2.1,200,2");
        is_one_bad_row(LINE, &line, &["-g", "status"], "--line-format");
    }
    let unquoted = twice("[03/Mar/2026:10:00:00 +0000] - 304 GET https shop.example /a");
    refuses(unquoted, &["-g", "status"], 1, &["--line-format"]);
    prints(twice(&format!("web-1 | {LINE}")), &["-a", "rows"], "rows\n2");
}

#[test]
fn a_field_of_another_kind_is_a_bad_row_though_it_is_not_read() {
    for (usual, other) in [
        (" 200 100 ", " 51 200 100 "),
        (" 200 100 ", " 512 200 100 "),
        (" 200 100 ", " 200 0.5 100 "),
        (" 200 100 ", " 1234 200 "),
        (" - - ", " (198.51.100.1) - - "),
        (" - - ", " - - - "),
        ("03/Mar/2026:10:00:00 +0000", "notice"),
        ("+0000]", "+0000] [0.003]"),
    ] {
        is_one_bad_row(LINE, &LINE.replace(usual, other), &["-g", "path"], "--line-format");
    }
    let common = LINE.replace(r#" "-" "curl/8""#, "");
    let shifted = common.replace(" 200 ", " 512 200 ");
    is_one_bad_row(&common, &shifted, &["-g", "status"], "--line-format");
}

#[test]
fn neighbours_of_one_kind_are_refused_only_where_they_are_read() {
    for (usual, other, column) in [
        (" 200 100 ", " 512 200 100 ", "status"),
        (" 200 100 ", " 200 15 100 ", "bytes"),
        (" 200 100 ", " 734 200 ", "status"),
        (r#" 200 100 "-" "curl/8""#, " 512 200 100", "status"),
        (r#" 200 100 "-" "curl/8""#, " 200 200 100", "bytes"),
        (" - - ", " 198.51.100.1 - - ", "client"),
        ("192.0.2.1 - - ", "shop.example 192.0.2.1 - ", "client"),
        (r#""-" "curl/8""#, r#""curl/8" "-""#, "agent"),
        (r#""-" "curl/8""#, r#""-" "-" "curl/8""#, "agent"),
        (r#""GET /a HTTP/1.1" 200 100 "-""#, r#""shop" 200 100 "GET /a HTTP/1.1""#, "path"),
    ] {
        let content = twice(&LINE.replace(usual, other));
        refuses(&content, &["-g", column], 1, &[column, "--line-format"]);
        prints(&content, &["-g", "time:day"], "time,count\n2026-03-03,2");
    }
}

#[test]
fn either_hint_for_a_nearly_standard_log_gives_its_reading() {
    let timed = twice(&LINE.replace(" 200 ", " 512 200 "));
    let format = COMBINED.replace("$status", "$ms $status");
    prints(timed, &["--line-format", &format, "-g", "status"], "status,count\n200,2");
    let hosted = twice(&format!("198.51.100.1 {LINE}"));
    prints(hosted, &["--input-format", "access", "-g", "client"], "client,count\n192.0.2.1,2");
}

#[test]
fn what_servers_ordinarily_write_is_read() {
    for (usual, other, column, cell) in [
        (" - - ", " www.example.com - ", "ident", "www.example.com"),
        (" - - ", " - first.last ", "user", "first.last"),
        (" - - ", " - b\\xC3\\xbcro ", "user", "büro"),
        (" - - ", " - SHOP\\\\bob ", "user", "SHOP\\bob"),
        (" - - ", " - \"\" ", "user", ""),
        (" - - ", " -  ", "user", ""),
        ("192.0.2.1", "192.0.2.1:61264", "client", "192.0.2.1:61264"),
        ("192.0.2.1", "", "client", ""),
        ("192.0.2.1", "unix:", "client", "unix:"),
        ("192.0.2.1", "_ fe80::1%eth0", "client", "fe80::1%eth0"),
        ("curl/8", "tab 10\" build", "agent", "\"tab 10\"\" build\""),
        ("curl/8", "\"curl/8\"", "agent", "\"\"\"curl/8\"\"\""),
        ("curl/8", "C:\\new\\tool", "agent", "C:\\new\\tool"),
    ] {
        let want = format!("{column},status,count\n{cell},200,2");
        prints(twice(&LINE.replace(usual, other)), &["-g", &format!("{column},status")], &want);
    }
    prints(twice(LINE).replace('\n', "\r"), &["-g", "agent"], "agent,count\ncurl/8,2");
}

#[test]
fn a_table_with_lines_of_a_log_in_it_stays_a_table() {
    let content = "host\traw\n".to_owned() + &twice(&format!("web1\t{LINE}"));
    prints(content, &["-g", "host"], "host,count\nweb1,2");
    prints(twice(&format!("web-1 | {LINE}")), &["-W", "-g", "11"], "c11,count\n200,2");
}
