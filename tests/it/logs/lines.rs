use super::is_one_bad_row;
use crate::support::{Folder, prints, refuses};

const COMMON: &str = r#"192.0.2.1 - - [04/Mar/2021:23:06:07 -0100] "GET /a?x=1 HTTP/1.1" 200 10"#;

#[test]
fn access_logs_in_all_their_forms() {
    let content = [
        &format!(r#"{COMMON} "-" "Tab 7\" \xC3\xA9""#),
        r#"2001:db8::1 - some one [05/Mar/2021:05:06:07 +0000] "POST /a b HTTP/2.0" 304 - "-" "curl/8" "10.0.0.1, 10.0.0.2" 7"#,
        r#"shop.example:443 10.0.0.1, 10.0.0.2 - - [05/Mar/2021:05:06:08 +0000] "-" 408 5 "-" "-""#,
        COMMON,
    ]
    .join("\r\n");
    prints(
        &content,
        &["-g", "path,query", "-f", "bytes", "-a", "sum"],
        "path,query,bytes_sum\n,,5\n/a,x=1,20\n/a b,,",
    );
    prints(
        &content,
        &["-g", "time:hour,protocol"],
        "time,protocol,count\n2021-03-05T00,HTTP/1.1,2\n2021-03-05T05,,1\n2021-03-05T05,HTTP/2.0,1",
    );
    prints(
        &content,
        &["-g", "vhost,client,user,agent", "--format", "tsv", "--where", "status > 200"],
        "vhost\tclient\tuser\tagent\tcount\n\t2001:db8::1\tsome one\tcurl/8\t1\nshop.example:443\t10.0.0.1, 10.0.0.2\t-\t-\t1",
    );
    prints(
        &content,
        &["-g", "agent", "--where", "bytes = 10"],
        "agent,count\n,1\n\"Tab 7\"\" é\",1",
    );
    refuses(&content, &["-g", "stauts"], 2, &["nearest is \"status\""]);
}

#[test]
fn a_line_that_is_cut_anywhere_is_one_bad_row() {
    let line = format!(r#"{COMMON} "-" "curl/8""#);
    let (glued, more) = (format!("{}{line}", &line[..25]), format!("{line} \"10.0"));
    for bad in [
        &line[..20],
        &line[..55],
        &line[..COMMON.len() - 1],
        &line[..line.len() - 1],
        &glued,
        &more,
        &format!("{line} \"-\"{line}"),
        &format!("{line} 0.5{line}"),
    ] {
        is_one_bad_row(&line, bad, &["-g", "status", "-f", "bytes"], "cut short");
    }
}

#[test]
fn a_format_as_it_stands_in_the_configuration() {
    let content = "10.0.0.1 [04/Mar/2021:23:06:07 -0100] \"GET /a HTTP/1.1\" rt=0.25\n::1 [04/Mar/2021:23:06:08 -0100] \"GET /a HTTP/1.1\" rt=-\n";
    for format in [
        "log_format timed '$remote_addr [$time_local] '\n '\"$request\" rt=$request_time';",
        r#"LogFormat "%h %t \"%r\" rt=%T" timed"#,
    ] {
        let args = [
            "--line-format",
            format,
            "-g",
            "path,time_local:day",
            "-f",
            "request_time",
            "-a",
            "sum",
        ];
        prints(content, &args, "path,time_local,request_time_sum\n/a,2021-03-05,0.25");
    }
    prints(
        "a : b 404 : 200 0.7\n",
        &["--line-format", "$to $said $t", "-g", "said,t"],
        "said,t,count\n404 : 200,0.7,1",
    );
    refuses(content, &["--line-format", "%h %Z", "-g", "x"], 2, &["%Z"]);
    prints(
        "a b\n\n a,\"b\na b\n",
        &["--input-format", "lines", "-g", "line"],
        "line,count\na b,2\n\"a,\"\"b\",1",
    );
}

#[test]
fn load_balancers_by_their_documented_names() {
    let line = |time: &str, status: &str| {
        format!(
            "https 2024-01-02T03:04:05.678901Z app/shop/1 192.0.2.1:4000 10.0.0.1:80 0.001 {time} 0.000 {status} - 34 366 \"GET https://shop.example:443/a?b HTTP/1.1\" \"curl/8\" - - arn:x \"Root=1\" \"shop.example\" \"-\" 0 2024-01-02T03:04:05.600000Z \"forward\" \"-\" \"-\" \"10.0.0.1:80\" \"200\" \"-\" \"-\" TID_1\n"
        )
    };
    let content = line("0.5", "200") + &line("-1", "502");
    let args =
        ["-g", "time:day,client:port,conn_trace_id", "-f", "target_processing_time", "-a", "sum"];
    let head = "time,client:port,conn_trace_id,target_processing_time_sum";
    prints(&content, &args, &format!("{head}\n2024-01-02,192.0.2.1:4000,TID_1,0.5"));
    prints(
        &content,
        &["-g", "elb_status_code,method"],
        "elb_status_code,method,count\n200,GET,1\n502,GET,1",
    );
    let good = line("0.5", "200");
    is_one_bad_row(
        good.trim_end(),
        line("x", "200").trim_end(),
        &["-g", "path"],
        "processing_time",
    );
    let newest =
        good.replace("TID_1", r#"TID_1 "-" "-" "-" 10.0.0.9"#).replace("curl/8", "a \"b\" c");
    prints(good.repeat(30) + &newest, &["-g", "ip_address"], "ip_address,count\n,30\n10.0.0.9,1");

    let folder = Folder::new();
    folder.write("logs/a.log", good.replace("192.0.2.1:4000", "2001:db8::1:4000"));
    folder.write(
        "logs/ELBAccessLogTestFile",
        "Enable AccessLog for ELB: app/shop/1 at 2024-01-02T03:00:00.000Z",
    );
    let statement = r#"SELECT count(*) n WHERE in_subnet("client:port", '2001:db8::1/128')"#;
    assert_eq!(folder.coord(&["sql", statement, "logs"]).ok(), "n\n1\n");
}

#[test]
fn w3c_logs_with_their_header_again() {
    let head = "#Version: 1.0\n#Fields: date time sc-bytes cs(Host)\n";
    let content =
        format!("{head}2021-03-04\t05:06:07\t10\ta\"\n\u{feff}{head}2021-03-04\t06:06:07\t-\tb\n");
    for content in [content.replace('\t', " "), content] {
        prints(
            &content,
            &["-g", "timestamp:hour", "-f", "sc-bytes", "-a", "sum"],
            "timestamp,sc-bytes_sum\n2021-03-04T05,10\n2021-03-04T06,",
        );
        prints(
            &content,
            &["-g", "timestamp", "--where", "cs(Host) = b"],
            "timestamp,count\n2021-03-04 06:06:07Z,1",
        );
    }
    refuses(
        "#Fields: a b\nx 1\n#Fields: b a\n2 y\n",
        &["-g", "a", "--on-error", "skip"],
        1,
        &["in.txt:3:", "fields change"],
    );
    refuses("#Fields: a b\nx 1\nx 1 2\n", &["-g", "a"], 1, &["in.txt:3:"]);
}

#[test]
fn w3c_times_are_in_utc_unless_the_log_says_otherwise() {
    let content = "#Fields: date time sc-status\n2026-03-03 02:00:00 200\n";
    let args = ["-g", "timestamp:hour", "--tz", "Asia/Tokyo"];
    prints(content, &args, "timestamp,count\n2026-03-03T11,1");
    prints(format!("#Time Format: Local\n{content}"), &args, "timestamp,count\n2026-03-03T02,1");
}

#[test]
fn w3c_fields_may_stand_in_quotes_and_are_checked() {
    let head = "#Fields: date time cs(User-Agent) sc-status\n";
    let rows =
        "2026-03-03 10:00:00 \"Fox \"\"1\"\" (X11)\" \"200\"\n2026-03-03 10:00:00 \"Fox 200\n";
    let want = "cs(User-Agent),sc-status,count\n\"\"\"Fox\",200,1\n\"Fox \"\"1\"\" (X11)\",200,1";
    prints(format!("{head}{rows}"), &["-g", "cs(User-Agent),sc-status"], want);
    refuses(
        format!("{head}2026-03-03 Fox 1 200\n"),
        &["-g", "sc-status"],
        1,
        &["in.txt:2:", "\"time\""],
    );
}

#[test]
fn zeeks_fields_line_starts_with_no_name() {
    let content = "#separator \\x09\n#fields\tts\tproto\tpkts\tbytes\n#types\ttime\tenum\tcount\tcount\n1772532000.1\ttcp\t1\t100\n1772532001.1\tudp\t2\t-\n#close\t2026-03-03\n";
    for content in [content.into(), content.replace("#types\ttime\tenum\tcount\tcount\n", "")] {
        for flags in [&[][..], &["-W"], &["--ragged"], &["-d", "tab"]] {
            prints(&content, &[flags, &["-f", "pkts", "-a", "sum"]].concat(), "pkts_sum\n3");
        }
    }
}
