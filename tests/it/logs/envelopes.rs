//! Logs behind a prefix, and records of several lines.

use std::time::{Duration, SystemTime};

use super::{SUM, WANT};
use crate::support::{Folder, prints, refuses, run_split};

const PREFIXES: [&str; 7] = [
    "2026-03-03T10:00:00.1Z stdout F ",
    "web-1  | ",
    "[pod/web-7d/app] ",
    "Mar  3 10:00:01 web1 app[32]: ",
    "<134>Mar 13 10:00:01 web1 app: ",
    "2026-03-03T10:00:01.5+01:00 web1 app: ",
    "<14>1 2026-03-03T10:00:01Z web1 app 32 - [origin ip=\"192.0.2.9\"] ",
];
const ACCESS: &str =
    r#"192.0.2.1 - - [03/Mar/2026:10:00:00 +0000] "GET /a HTTP/1.1" 200 100 "-" "curl/8""#;

fn lines(prefix: &str, messages: &[&str]) -> String {
    messages.iter().map(|message| format!("{prefix}{message}\n")).collect()
}

#[test]
fn each_envelope_holds_each_format() {
    for prefix in PREFIXES {
        prints(
            lines(prefix, &[r#"{"k":"a","v":1}"#, r#"{"k":"b","v":2}"#, r#"{"v":3,"k":"a"}"#]),
            SUM,
            WANT,
        );
        prints(lines(prefix, &["k=a v=1", "k=b v=2", "v=3 k=a"]), SUM, WANT);
        prints(
            lines(prefix, &[ACCESS; 2]),
            &["-g", "client,status"],
            "client,status,count\n192.0.2.1,200,2",
        );
        prints(
            lines(prefix, &["up, at last"; 2]),
            &["-g", "message"],
            "message,count\n\"up, at last\",2",
        );
    }
}

#[test]
fn inner_names_win_and_each_kind_of_line_is_a_row() {
    let messages =
        [r#"{"host":"inner","level":"warn"}"#, "Failed password", "level=info msg=up", ACCESS];
    prints(
        lines(PREFIXES[3], &messages),
        &["-g", "host,level"],
        "host,level,count\ninner,warn,1\nweb1,,2\nweb1,info,1",
    );
}

#[test]
fn the_parts_of_a_container_line_are_joined_wherever_ranges_end() {
    let parts = [
        "stdout F {\"k\":\"a\",\"v\":1}",
        "stdout P {\"k\":\"a\",",
        "stdout P \"v\":12",
        "stdout F 34}",
        "stderr F {\"k\":\"b\",\"v\":2}",
    ];
    prints(lines("2026-03-03T10:00:00Z ", &parts).repeat(3), SUM, "k,v_sum\na,3705\nb,6");
    refuses(lines("2026-03-03T10:00:00Z ", &parts[..3]), SUM, 1, &["in.txt:2:"]);
    let mixed = [parts[0], parts[1], parts[4], parts[3]];
    refuses(lines("2026-03-03T10:00:00Z ", &mixed), SUM, 1, &["in.txt:2:"]);
}

#[test]
fn a_time_without_a_year_takes_that_of_the_last_line() {
    let content = "Dec 31 23:59:59 a b: x\nJan  1 00:00:01 a b: y\n";
    prints(
        content,
        &["-g", "time:day", "--year", "2025"],
        "time,count\n2024-12-31,1\n2025-01-01,1",
    );
    let folder = Folder::new();
    let file = std::fs::File::open(folder.write("syslog", content)).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1_580_000_000)).unwrap();
    let done = folder.coord(&["run", "-g", "time:year", "syslog"]);
    assert_eq!(done.ok(), "time,count\n2019,1\n2020,1\n");
    assert!(done.stderr.contains("--year"), "{}", done.stderr);
}

#[test]
fn lines_that_start_no_record_belong_to_the_one_before() {
    for (start, level) in [
        ("2026-03-03 18:01:47,978 ", "LEVEL [main] "),
        ("2026-03-03 18:01:47.978 ", "[main] LEVEL a.b.C - "),
        ("2026-03-03 18:01:47,978 ", "- shop.cart - LEVEL - "),
        ("[2026-03-03 18:01:47 +0000] ", "[17] [LEVEL] "),
    ] {
        let [info, error] =
            ["INFO", "ERROR"].map(|name| start.to_owned() + &level.replace("LEVEL", name));
        let content = format!(
            "{info}up\n{error}failed, again\njava.io.IOException: x\n\tat a.B.c(B.java:7)\n\n{info}done\n"
        );
        prints(
            &content,
            &["-g", "time:hour,level"],
            "time,level,count\n2026-03-03T18,ERROR,1\n2026-03-03T18,INFO,2",
        );
        let folder = Folder::new();
        folder.write("app.log", content);
        let found = folder.coord(&["sql", "SELECT level, line_number FROM 'app.log' WHERE message LIKE '%B.java%' OR message LIKE '%done'"]);
        assert_eq!(found.ok(), "level,line_number\nERROR,2\nINFO,6\n");
    }
}

#[test]
fn a_syslog_whose_days_leave_their_span_has_no_sure_years() {
    for days in [["Jan  5", "Aug  1", "Mar  3"], ["Mar 17", "Mar 10", "Mar  9"]] {
        let content = lines("", &days).replace('\n', " 10:00:00 a b: x\n");
        refuses(&content, &["-g", "time:year", "--year", "2025"], 1, &["year"]);
        prints(&content, &["-g", "host"], "host,count\na,3");
    }
}

#[test]
fn prefixes_as_programs_really_write_them() {
    for (line, keys, want) in [
        (
            r#"web-1  | 2024-04-25T05:32:35.584725130Z {"level":"error"}"#,
            "time:hour,level",
            "2024-04-25T05,error",
        ),
        (
            r#"2024-04-25T05:32:35.584725130Z {"level":"error"}"#,
            "time:hour,level",
            "2024-04-25T05,error",
        ),
        ("\x1b[32mSep 19 09:24:04\x1b[0m h app[1]: a", "time:day", "2025-09-19"),
        (
            "2025-04-12 00:14:12.837 CEST [13] STATEMENT:  SELECT ERROR",
            "time:hour,level",
            "2025-04-11T22,STATEMENT",
        ),
        ("2012-07-02 10:22:40,672:DEBUG:up", "level,message", "DEBUG,up"),
        ("<13>1 2026-03-03T10:00:00Z vm postfix 21 - -  connect", "message", "connect"),
        ("<13>Jul  1 09:00:56 mac Google Chrome[35]: b", "program,pid", "Google Chrome,35"),
    ] {
        for done in
            run_split(lines("", &[line; 2]), &["-g", keys, "--year", "2025", "--exact-keys"])
        {
            assert_eq!(done.ok().lines().nth(1), Some(&*format!("{want},2")));
        }
    }
    let prose = "2026-03-03 10:00:00 INFO up\n".repeat(2)
        + "2026-03-03 10:00:01 retrying after ERROR\n"
        + ACCESS;
    prints(prose, &["-g", "level"], "level,count\n,2\nINFO,2");
    let table = "time | level | message | n\n2026-03-03 10:00:00 | INFO | slow | 1\n2026-03-03 10:00:01 | INFO | slow | 2\n";
    prints(table, &["-g", "message"], "message,count\nslow,2");
}

#[test]
fn a_message_is_read_alike_whatever_the_first_lines_are() {
    let content =
        lines(PREFIXES[3], &["up"; 300]) + &lines(PREFIXES[3], &[ACCESS, r#"{"status":500}"#]);
    let folder = Folder::new();
    folder.write("a.log", &content);
    assert_eq!(
        folder.coord(&["run", "-g", "status", "a.log"]).ok(),
        "status,count\n,300\n200,1\n500,1\n"
    );
    folder.write("a.log", content + &lines(PREFIXES[3], &[r#"{"status":500} again"#]));
    folder.coord(&["run", "-g", "status", "a.log"]).fails(1, &["a.log:303:"]);
    assert_eq!(folder.coord(&["run", "-g", "host", "a.log"]).ok(), "host,count\nweb1,303\n");
}

#[test]
fn a_state_goes_on_within_a_record() {
    let (folder, first) = (Folder::new(), "2026-03-03 10:00:00 ERROR failed\n");
    let run = || folder.coord(&["run", "-g", "level", "--state", "s", "a.log"]);
    folder.write("a.log", first);
    run().ok();
    folder.write("a.log", [first, "\tat a.B.c(B.java:7)\n", first].concat());
    assert_eq!(run().ok(), "level,count\nERROR,2\n");
}

#[test]
fn a_pattern_makes_columns_of_its_groups() {
    let args = [SUM, &["--pattern", r"job (?<k>\w+)\s+took (?<v>\d+)"]].concat();
    prints("job a took 1\njob b took 2\njob a took 3\n", &args, WANT);
    refuses("job a took 1\nother\n", &args, 1, &["in.txt:2:", "--pattern"]);
    prints(
        "job a\n took 1\njob b took 2\njob a\n\n took 3",
        &[&args[..], &["--record-start", "^job"]].concat(),
        WANT,
    );
    refuses("job a took 1\n", &["-g", "k", "--pattern", "(?<k>"], 2, &["--pattern"]);
}

#[test]
fn prose_gets_a_message_that_names_lines_and_patterns() {
    refuses(
        "Started the job at 10, at last.\nThe disk is nearly full\nIt ended, late, with 3 faults\n",
        &["-g", "level"],
        2,
        &["lines", "--pattern"],
    );
}

#[test]
fn other_servers_answer_to_the_common_names() {
    for line in [
        r#"Mar  3 10:00:00 lb haproxy[7]: 192.0.2.1:533 [03/Mar/2026:10:00:00.143] in web/s1 0/0/1/2/3 200 512 - - ---- 1/1/0/0/0 0/0 "GET /a?b HTTP/1.1""#,
        r#"[2026-03-03T10:00:00.310Z] "GET /a HTTP/1.1" 200 - 154 512 226 100 "192.0.2.1" "curl/8" "id" "example.com" "192.0.2.9:80""#,
        r#"abc123 bkt [03/Mar/2026:10:00:00 +0000] 192.0.2.1 - 8D6C REST.GET.OBJECT a "GET /a HTTP/1.1" 200 - 512 512 11 10 "-" "curl/8" -"#,
        r#"2026-03-03T10:00:00.9Z lb 192.0.2.1:2817 192.0.2.9:80 0.01 0.02 0.03 200 200 0 512 "GET /a HTTP/1.1" "curl/8" - -"#,
        "host:192.0.2.1\ttime:[03/Mar/2026:10:00:00 +0000]\treq:GET /a HTTP/1.1\tstatus:200\tsize:512",
    ] {
        prints(
            lines("", &[line; 2]),
            &["-g", "client,time:hour,method,path,status", "-f", "bytes", "-a", "sum"],
            "client,time,method,path,status,bytes_sum\n192.0.2.1,2026-03-03T10,GET,/a,200,1024",
        );
    }
}

#[test]
fn pairs_are_read_beside_plain_messages_whatever_their_names() {
    let mixed = lines(
        "web-1  | ",
        &[
            r#"msg="done" status=200 bytes=13"#,
            "status=200 bytes=100",
            "hello there",
            "hello there",
        ],
    );
    prints(mixed, &["-f", "bytes", "-a", "sum"], "bytes_sum\n113");
    let klog = r#"I0303 10:00:00.1       1 httplog.go:132] "HTTP" verb="GET" resp=200"#;
    prints(
        lines("2026-03-03T10:00:00Z stderr F ", &[klog, "done"]),
        &["-f", "resp", "-a", "sum"],
        "resp_sum\n200",
    );
}

#[test]
fn the_facility_of_busybox_is_no_part_of_its_program() {
    let log = lines(
        "Mar  3 10:00:01 alpine ",
        &["auth.info sshd[32]: Accepted key", "kern.warn kernel: low memory"],
    );
    prints(log, &["-g", "program,level"], "program,level,count\nkernel,warn,1\nsshd,info,1");
}

#[test]
fn a_word_of_a_stack_trace_makes_no_table_of_a_log() {
    let log = "2026-03-03T10:00:00.1Z\terror\tfailed\t{}\nmain.run\n  main.go:12\n2026-03-03T10:00:01.1Z\tinfo\tMetrics\t{}\n";
    prints(log, &["-g", "metrics"], "metrics,count\n,2");
}

#[test]
fn a_network_load_balancer_has_its_times_in_utc() {
    let line = "tls 1.0 2026-03-03T02:59:40 net/lb/c6 g3 192.0.2.1:513 192.0.2.9:443 5 2 98 246 - arn - AES tlsv12 - example.com\n";
    prints(line, &["-g", "time:hour", "--tz", "Asia/Tokyo"], "time,count\n2026-03-03T11,1");
}

#[test]
fn documents_of_cloudtrail_may_each_have_a_line() {
    prints(
        "{\"Records\":[{\"e\":\"a\"},{\"e\":\"b\"}]}\n{\"Records\":[{\"e\":\"a\"}]}\n",
        &["-g", "e"],
        "e,count\na,2\nb,1",
    );
}

#[test]
fn a_syslog_takes_its_year_from_a_message_that_has_one() {
    let folder = Folder::new();
    let log = "Dec 30 20:55:18 w systemd[1]: Started.\n\
        Dec 30 21:16:33 w box[235]: time=\"2021-12-30T21:16:33Z\" level=error\n\
        Jan  2 01:00:00 w systemd[1]: Stopped.\n";
    folder.write("a.log", log);
    let want = "time,count\n2021-12-30,2\n2022-01-02,1\n";
    assert_eq!(folder.coord(&["run", "-g", "time:day", "a.log"]).ok(), want);
    // The end of a long archive cannot be seen.
    let long = log.to_owned() + &"Jan  2 01:00:00 w systemd[1]: Stopped.\n".repeat(9999);
    folder.write("a.log.zst", zstd::encode_all(long.as_bytes(), 1).unwrap());
    assert_eq!(
        folder.coord(&["run", "-g", "time:day", "a.log.zst"]).ok(),
        want.replace(",1\n", ",10000\n")
    );
}

#[test]
fn the_name_of_a_program_may_be_in_brackets() {
    let log = "Jul 13 15:07:01 h [eb-init]: hello\nJul 13 15:07:02 h cron[1]: x\nJul 13 15:07:03 h [ 1.5] up\n";
    prints(log, &["-g", "program"], "program,count\n,1\n[eb-init],1\ncron,1");
}

#[test]
fn the_name_of_a_program_may_have_double_colons() {
    let log =
        "Jun 23 04:54:36 h zram::config[816]: zram0: too much\nJun 23 04:54:37 h cron[1]: x\n";
    prints(log, &["-g", "program,pid"], "program,pid,count\ncron,1,1\nzram::config,816,1");
}

#[test]
fn an_old_mysql_log_has_records_and_levels() {
    let log = "160910  3:53:51 [Note] starting\nVersion: 5.5\n160910 13:53:52 [ERROR] failed\n";
    prints(log, &["-g", "level"], "level,count\nERROR,1\nNote,1");
}

#[test]
fn each_line_that_starts_with_a_time_is_a_record() {
    let folder = Folder::new();
    folder.write(
        "a.log",
        "2024/02/10 21:22:09 [error] 1#1: a\n2024/02/10 21:22:12 [error] 1#1: b\n\
         [10/Feb/2024:21:23:49 +0100] shop 192.0.2.1 0.002 \"GET / HTTP/2.0\" 200\n\
         2024-02-10 21:24:19.536 UTC:192.0.2.4(5432):ann@db:[127]:FATAL:  no\n\
         21:25:23.568 a=1 b=2 c=3 d=4 e=5 f=6 g=7 [warning] late\n",
    );
    let levels = folder.coord(&["run", "-g", "level", "a.log"]);
    assert_eq!(levels.ok(), "level,count\n,1\nFATAL,1\nerror,2\nwarning,1\n");
}

#[test]
fn klog_has_a_level_and_an_array_in_lines_has_all_its_columns() {
    let folder = Folder::new();
    folder.write(
        "pod.log",
        "2026-03-03T10:00:00.1Z stderr F E0303 10:00:00.100000       1 a.go:9] failed\n",
    );
    assert_eq!(folder.coord(&["run", "-g", "level", "pod.log"]).ok(), "level,count\nE,1\n");
    folder.write("m.json", "[\n{\"a\":1},\n{\"a\":3}\n]\n");
    assert_eq!(folder.coord(&["sql", "FROM 'm.json'"]).ok(), "a\n1\n3\n");
}

#[test]
fn a_message_means_the_same_whatever_lines_stand_beside_it() {
    let log =
        "May 26 19:43:59 h systemd[1]: a.service: Main process has exited, code=exited, pid=7\n";
    for other in ["tick", "level=info msg=hi"] {
        let log = format!("{log}May 26 19:44:01 h box[3]: {other}\n");
        prints(log, &["-g", "pid,code"], "pid,code,count\n1,exited,1\n3,,1");
    }
}

#[test]
fn a_time_with_no_offset_does_not_replace_one_that_has_it() {
    let log = "2017-12-02T20:51:08-08:00 h haproxy[77]: Proxy public started.\n\
        2017-12-02T20:51:41-08:00 h haproxy[77]: 127.0.0.1:35984 [02/Dec/2017:20:51:41.584] public be/s1 \
        0/0/1/1/3 200 3278 - - ---- 0/0/0/0/0 0/0 \"HEAD / HTTP/1.1\"\n";
    prints(
        log,
        &["-g", "time:hour,status"],
        "time,status,count\n2017-12-03T04,,1\n2017-12-03T04,200,1",
    );
}

#[test]
fn compose_needs_no_numbers_in_its_names_and_etcd_has_levels() {
    let log = "db    | 2021-05-26 01:55:28.686648 W | slow\nshop1 | starting\ndb    | ready\n";
    prints(log, &["-g", "service,level"], "service,level,count\ndb,,1\ndb,W,1\nshop1,,1");
}

#[test]
fn java_has_its_level_on_a_second_line() {
    let log = "25-May-2025 09:52:37.675 INFO [main] started\n25-May-2025 09:52:37.676 INFO [main] up\n\
        Jul 28, 2025 11:48:00 AM org.a.B start\nSEVERE: failed\n";
    prints(log, &["-g", "level"], "level,count\nINFO,2\nSEVERE,1");
}

#[test]
fn clocks_beside_dates_are_never_ordered_as_text() {
    let folder = Folder::new();
    folder.write("b.log", "hub_1  | 2019-06-25 12:55:15,410 INFO a\nhub_1  | 12:55:17.244 INFO b\nhub_1  | 12:55:40.722 INFO c\n");
    folder.coord(&["sql", "SELECT max(time) FROM 'b.log'"]).fails(2, &["ordered as text"]);
    let filtered =
        folder.coord(&["sql", "SELECT count(*) FROM 'b.log' WHERE time > '2019-06-25 12:55:18'"]);
    assert_ne!(filtered.code, Some(0), "{}", filtered.stdout);
}

#[test]
fn postfix_sudo_dbus_and_cassandra_are_read_as_they_are_meant() {
    let log = "Jun 29 20:52:59 mx postfix/smtp[7]: 156DF: to=<a@b.c>, delay=1.9, status=sent (250 2.0.0 OK)\n\
        Jun 29 20:53:00 mx sudo:     root : TTY=unknown ; USER=root ; COMMAND=/bin/sed s;a=.*;b=1; f\n\
        Jun 29 20:54:00 mx dbus-send[9]: method return time=1511398914.3 sender=a serial=3 reply=2\n";
    let want = "time,status,COMMAND,count\n2026-06-29,,,1\n2026-06-29,,/bin/sed s;a=.*;b=1; f,1\n2026-06-29,sent,,1";
    prints(log, &["-g", "time:day,status,COMMAND", "--year", "2026"], want);
    let log = "INFO  [main] 2024-08-23 12:45:12,071 A.java:9 - up\nWARN  [main] 2024-08-23 12:45:13,071 A.java:9 - slow\n";
    prints(log, &["-g", "level"], "level,count\nINFO,1\nWARN,1");
}

#[test]
fn auditd_mysql_sssd_and_compose_are_read_as_they_are_meant() {
    let audit = "type=SYSCALL pid=1 key=(null)\x1dUID=\"root\"\n".repeat(9);
    prints(audit, &["-g", "key,UID"], "key,UID,count\n(null),root,9");
    let mysql = "2024-03-13T21:08:23.016987Z 0 [System] [MY-010918] [Server] x\n";
    prints(mysql, &["-g", "level"], "level,count\nSystem,1");
    let syslog = "Mar 15 00:01:18 h be[files][777]: up\n\
        Mar 15 00:12:33 h web[7]: 192.0.2.1 - - [14/Mar/2024:21:12:33 +0000] \"GET / HTTP/1.0\" 404 28\n";
    prints(
        syslog,
        &["-g", "time:month,program,pid"],
        "time,program,pid,count\n2024-03,be[files],777,1\n2024-03,web,7,1",
    );
    let folder = Folder::new();
    folder.write("c.log", "Attaching to web, db\nweb | one\ndb  | two\n");
    assert_eq!(folder.coord(&["sql", "SELECT count(*) AS n FROM 'c.log'"]).ok(), "n\n3\n");
}

#[test]
fn logs_behind_a_timestamp_and_those_of_java_and_ruby_have_their_levels() {
    for (log, want) in [
        ("2026-03-03T10:00:00.100000000Z E0303 10:00:00.100000       1 a.go:7] failed\n", "E"),
        ("2026-03-03T10:00:00.100000000Z 2026-03-03 10:00:00,123 ERROR closed\n", "ERROR"),
        ("Jul 28, 2025 11:48:00 AM org.a.B start\nSEVERE: failed\n", "SEVERE"),
        ("I, [2026-03-03T18:01:47.978 #17]  INFO -- : started\n", "INFO"),
    ] {
        prints(log.repeat(3), &["-g", "level"], &format!("level,count\n{want},3"));
    }
}

#[test]
fn the_errors_of_nginx_stand_among_its_requests() {
    let request = "web-1  | 192.0.2.1 - - [21/Mar/2026:21:09:06 +0000] \"GET / HTTP/1.1\" 200 5 \"-\" \"curl\"\n";
    let error = "web-1  | 2026/03/21 21:09:07 [error] 1#1: *9 failed, client: 192.0.2.1, request: \"GET /x HTTP/1.1\"\n";
    prints(
        request.repeat(3) + error,
        &["-g", "level,status"],
        "level,status,count\n,200,3\nerror,,1",
    );
}

#[test]
fn a_syslog_of_pairs_may_have_lines_that_name_no_program() {
    let folder = Folder::new();
    let pairs = "Jul 10 16:03:03 gate sshd[1]: failure; logname= uid=0 euid=0 tty=ssh user=root\n";
    for odd in
        ["syslogd 1.4.1: restart.", "syslogd 1.4.1: restart a=1", "last message repeated 2 times"]
    {
        folder.write("a.log", format!("{}Jul 10 16:03:04 gate {odd}\n", pairs.repeat(30)));
        let done = folder.coord(&["run", "-g", "host,user", "a.log"]);
        assert_eq!(done.ok(), "host,user,count\ngate,,1\ngate,root,30\n", "{odd}");
    }
}

#[test]
fn a_syslog_may_have_only_repeats() {
    let folder = Folder::new();
    folder.write("a.log", "Jul 10 16:03:04 gate last message repeated 2 times\n");
    assert_eq!(folder.coord(&["run", "-g", "host", "a.log"]).ok(), "host,count\ngate,1\n");
}

#[test]
fn an_unclear_value_in_a_message_is_described_as_a_text_and_hides_no_other() {
    let folder = Folder::new();
    for start in ["done ", ""] {
        let line = |ms| format!("Mar  3 10:00:01 web1 app[7]: {start}ms={ms} n=1\n");
        folder.write("a.log", ["5", "900 slow", "7"].map(line).concat());
        let done = folder.coord(&["describe", "a.log"]);
        assert!(done.ok().contains("ms,mixed,3,0,3,5,7,6\nn,number,3,0,"), "{}", done.ok());
        assert!(done.stderr.contains("900 slow"));
    }
}

#[test]
fn the_time_that_docker_adds_is_among_all_columns() {
    let folder = Folder::new();
    for (prefix, names) in [("", "time,message,a"), ("\x1b[2Kweb-1  | ", "time,service,message,a")]
    {
        let line = |a| format!("{prefix}2024-04-25T05:32:3{a}.584725130Z {{\"a\":{a}}}\n");
        folder.write("a.log", [1, 2].map(line).concat());
        let all = folder.coord(&["sql", "FROM 'a.log'"]);
        assert_eq!(all.ok().lines().next(), Some(names));
        let described = folder.coord(&["describe", "a.log"]);
        assert!(
            described.ok().contains("time,time,2,0,2,2024-04-25 05:32:31"),
            "{}",
            described.ok()
        );
    }
}

#[test]
fn the_greeting_of_busybox_names_no_host() {
    let folder = Folder::new();
    let kernel = "Mar 30 11:38:12 kernel: klogd started\n".repeat(3);
    folder.write("a.log", format!("Mar 30 11:38:12 syslogd started: BusyBox v1.30.1\n{kernel}"));
    assert_eq!(folder.coord(&["run", "-g", "host", "a.log"]).ok(), "host,count\n,4\n");
}
