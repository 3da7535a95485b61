//! `--follow`.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, Sender};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Done, Folder};

const SUM: [&str; 9] = ["run", "-g", "k", "-f", "v", "-a", "sum", "--format", "csv"];

/// Killed when dropped.
struct Following {
    process: Child,
    _alive: Sender<()>,
    output: BufReader<ChildStdout>,
}

impl Following {
    fn start(folder: &Folder, args: &[&[&str]]) -> Self {
        let mut command =
            folder.coord_command(&[&args.concat()[..], &["--follow", "--every", "0.02"]].concat());
        let mut process = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // A test that waits in vain for an answer then fails. The watchdog ends with the run.
        let (_alive, ended) = std::sync::mpsc::channel::<()>();
        let pid = Pid::from_child(&process);
        std::thread::spawn(move || {
            if ended.recv_timeout(Duration::from_secs(60)) == Err(RecvTimeoutError::Timeout) {
                _ = kill_process(pid, Signal::KILL);
            }
        });
        Self { _alive, output: BufReader::new(process.stdout.take().unwrap()), process }
    }

    #[track_caller]
    fn line(&mut self) -> String {
        let mut line = String::new();
        assert!(self.output.read_line(&mut line).unwrap() > 0, "{}", self.end().stderr);
        line
    }

    /// The next answer, which ends with a blank line.
    #[track_caller]
    fn answer(&mut self) -> String {
        std::iter::repeat_with(|| self.line()).take_while(|line| line != "\n").collect()
    }

    fn send(&mut self, text: &str) {
        self.process.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
    }

    /// Closes its input, and gives all that it has not been asked for yet.
    fn end(&mut self) -> Done {
        drop(self.process.stdin.take());
        let (mut stdout, mut stderr) = Default::default();
        self.output.read_to_string(&mut stdout).unwrap();
        self.process.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
        Done { code: self.process.wait().unwrap().code(), stdout, stderr }
    }

    fn stop(&mut self) -> Done {
        kill_process(Pid::from_child(&self.process), Signal::TERM).unwrap();
        self.end()
    }
}

impl Drop for Following {
    fn drop(&mut self) {
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn append(folder: &Folder, name: &str, text: &str) {
    File::options()
        .append(true)
        .create(true)
        .open(folder.path().join(name))
        .unwrap()
        .write_all(text.as_bytes())
        .unwrap();
}

fn rename(folder: &Folder, from: &str, to: &str) {
    std::fs::rename(folder.path().join(from), folder.path().join(to)).unwrap();
}

#[test]
fn each_changed_answer_is_that_of_the_whole_lines_so_far() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path().join("logs")).unwrap();
    let mut run = Following::start(&folder, &[&SUM, &["logs"]]);
    assert_eq!(run.answer(), "k,v_sum\n");
    append(&folder, "logs/a.csv", "k,v\na,1\nb,1");
    assert_eq!(run.answer(), "k,v_sum\na,1\n");
    append(&folder, "logs/a.csv", "0\n");
    assert_eq!(run.answer(), "k,v_sum\na,1\nb,10\n");
    append(&folder, "logs/b.log", "k=a v=0.5\n");
    assert_eq!(run.answer(), "k,v_sum\na,1.5\nb,10\n");
    append(&folder, "logs/a.csv", "b,oops\n");
    run.end().fails(1, &["a.csv:4:", "--on-error skip"]);
}

#[test]
fn one_log_is_followed_into_its_rotated_files_but_not_into_older_ones() {
    let folder = Folder::new();
    let old = "n=0 k=old v=1000\n";
    folder.write("app.log.1", old);
    folder.write("app.log", "n=1 k=a v=1\n");
    let mut run = Following::start(&folder, &[&SUM, &["app.log"]]);
    assert_eq!(run.answer(), "k,v_sum\na,1\n");
    let mut packer = flate2::write::GzEncoder::new(
        File::create(folder.path().join("app.log.2.gz")).unwrap(),
        Default::default(),
    );
    packer.write_all(old.as_bytes()).and_then(|()| packer.finish()).unwrap();
    rename(&folder, "app.log", "app.log.1");
    append(&folder, "app.log.1", "n=2 k=a v=2\n");
    assert_eq!(run.answer(), "k,v_sum\na,3\n");
    append(&folder, "app.log", "n=3 k=a v=4\n");
    assert_eq!(run.answer(), "k,v_sum\na,7\n");
    std::fs::remove_file(folder.path().join("app.log.1")).unwrap();
    append(&folder, "app.log", "n=4 k=a v=8\n");
    assert_eq!(run.answer(), "k,v_sum\na,15\n");
}

#[test]
fn a_log_that_only_has_the_name_of_a_rotated_one_stays_out() {
    let folder = Folder::new();
    folder.write("worker.log", "k=a v=1\n");
    let mut run = Following::start(&folder, &[&SUM, &["worker.log"]]);
    assert_eq!(run.answer(), "k,v_sum\na,1\n");
    append(&folder, "worker.2.log", "k=other v=100\n");
    append(&folder, "worker.log", "k=a v=2\n");
    assert_eq!(run.answer(), "k,v_sum\na,3\n");
    rename(&folder, "worker.log", "worker.1.log");
    append(&folder, "worker.1.log", "k=a v=4\n");
    assert_eq!(run.answer(), "k,v_sum\na,7\n");
}

#[test]
fn the_last_rows_of_a_log_count_though_the_next_log_has_begun() {
    let folder = Folder::new();
    folder.write("app.log", "k=a v=1\n");
    let mut run = Following::start(&folder, &[&SUM, &["app.log"]]);
    assert_eq!(run.answer(), "k,v_sum\na,1\n");
    kill_process(Pid::from_child(&run.process), Signal::STOP).unwrap();
    append(&folder, "app.log", "k=a v=2\n");
    rename(&folder, "app.log", "app.log.1");
    append(&folder, "app.log", "k=a v=4\n");
    kill_process(Pid::from_child(&run.process), Signal::CONT).unwrap();
    assert_eq!(run.answer(), "k,v_sum\na,7\n");
}

#[test]
fn a_log_is_followed_to_any_new_name_and_behind_a_link() {
    let folder = Folder::new();
    let link = |target: &str| {
        std::os::unix::fs::symlink(target, folder.path().join("link")).unwrap();
        rename(&folder, "link", "current");
    };
    folder.write("one", "k=a v=1\n");
    link("one");
    let mut run = Following::start(&folder, &[&SUM, &["current"]]);
    assert_eq!(run.answer(), "k,v_sum\na,1\n");
    folder.write("two", "k=a v=2\n");
    link("two");
    assert_eq!(run.answer(), "k,v_sum\na,3\n");
    rename(&folder, "one", "@4000.s");
    append(&folder, "@4000.s", "k=a v=4\n");
    assert_eq!(run.answer(), "k,v_sum\na,7\n");
}

#[test]
fn a_restart_reads_what_was_rotated_meanwhile() {
    let (folder, args) = (Folder::new(), [&SUM[..], &["--state", "s.state", "app.log"]].concat());
    folder.write("app.log.3", "k=old v=100\n");
    folder.write("app.log", "k=a v=1\n");
    let mut run = Following::start(&folder, &[&args]);
    assert_eq!(run.answer(), "k,v_sum\na,1\n");
    run.stop();
    rename(&folder, "app.log", "app.log.2");
    append(&folder, "app.log.2", "k=a v=2\n");
    folder.write("app.log.1", "k=a v=4\n");
    folder.write("app.log", "k=a v=8\n");
    let mut run = Following::start(&folder, &[&args]);
    assert_eq!(run.answer(), "k,v_sum\na,15\n");
    run.stop();
    rename(&folder, "app.log", "saved");
    folder.write("app.log", "k=a v=16\n");
    assert_eq!(Following::start(&folder, &[&args]).answer(), "k,v_sum\na,31\n");
}

#[test]
fn a_column_that_comes_late_has_the_type_of_a_plain_run() {
    let (folder, latest) = (Folder::new(), ["sql", "SELECT max(t) AS t FROM 'a.log'"]);
    folder.write("a.log", "level=info msg=up\n");
    let mut run = Following::start(&folder, &[&latest]);
    run.answer();
    append(
        &folder,
        "a.log",
        "t=2026-03-03T10:00:00+05:00 level=a\nt=2026-03-03T08:00:00Z level=a\n",
    );
    assert_eq!(run.answer(), "t\n2026-03-03 08:00:00\n");

    let resumed = ["sql", "SELECT max(v) FROM 'a.csv'", "--state", "s.state"];
    folder.write("a.csv", "k,v\na,-\n");
    folder.coord(&resumed).ok();
    append(&folder, "a.csv", "a,9\na,10\n");
    folder.coord(&resumed).fails(2, &["ordered as text"]);
}

#[test]
fn a_raw_record_never_loses_a_late_line() {
    let folder = Folder::new();
    let log = "2026-03-03 18:01:41,963 INFO a\n2026-03-03 18:01:43,963 ERROR failed\n";
    folder.write("a.log", log);
    let mut run = Following::start(&folder, &[&["sql", "--format", "raw", "FROM 'a.log'"]]);
    assert_eq!(run.line() + &run.line(), log);
    append(&folder, "a.log", "java.io.IOException: closed\n");
    run.end().fails(1, &["a.log:3:", "IOException"]);
}

#[test]
fn rows_stay_counted_however_their_text_leaves_the_log() {
    let folder = Folder::new();
    folder.write("app.log", "k=a v=1\n");
    let mut run = Following::start(&folder, &[&SUM, &["app.log"]]);
    assert_eq!(run.answer(), "k,v_sum\na,1\n");
    let mut between_looks = |change: &dyn Fn()| {
        let pid = Pid::from_child(&run.process);
        kill_process(pid, Signal::STOP).unwrap();
        change();
        kill_process(pid, Signal::CONT).unwrap();
        run.answer()
    };
    let rows = |count| String::from_iter((0..count).map(|n| format!("n={n} k=b v=1\n")));
    assert_eq!(between_looks(&|| _ = folder.write("app.log", rows(20))), "k,v_sum\na,1\nb,20\n");
    let copied = between_looks(&|| {
        folder.write("backup", rows(22));
        folder.write("app.log", "k=c v=4\n");
    });
    assert_eq!(copied, "k,v_sum\na,1\nb,22\nc,4\n");

    // Logs of one length, which only their text tells apart.
    let long =
        |round, count| String::from_iter((0..count).map(|n| format!("r={round} n={n} k=d v=1\n")));
    between_looks(&|| _ = folder.write("app.log", long(0, 500)));
    for round in 1..4 {
        let answer = between_looks(&|| {
            folder.write(&format!("backup{round}"), long(round - 1, 510));
            folder.write("app.log", long(round, 500));
        });
        assert!(answer.ends_with(&format!("d,{}\n", 500 + 510 * round)), "{answer}");
    }
}

#[test]
fn a_state_of_an_empty_log_goes_on_with_what_was_rotated_since() {
    let (folder, args) = (Folder::new(), [&SUM[..], &["--state", "s.state", "app.log"]].concat());
    folder.write("app.log", "");
    let mut run = Following::start(&folder, &[&args]);
    run.answer();
    run.stop();
    let saved = File::options().write(true).open(folder.path().join("s.state")).unwrap();
    saved.set_modified(std::time::SystemTime::now() - Duration::from_secs(1)).unwrap();
    folder.write("app.log.1", "k=a v=1\n");
    folder.write("app.log", "k=a v=2\n");
    assert_eq!(Following::start(&folder, &[&args]).answer(), "k,v_sum\na,3\n");
}

#[test]
fn a_log_that_starts_again_with_the_same_text_is_new_beside_its_copy_and_else_in_doubt() {
    let boot = String::from_iter((0..20).map(|n| format!("n={n} k=a v=1\n")));
    for has_copy in [true, false] {
        let folder = Folder::new();
        folder.write("app.log", &boot);
        folder.write("other.log", "");
        let mut run = Following::start(&folder, &[&SUM, &["app.log", "other.log"]]);
        assert_eq!(run.answer(), "k,v_sum\na,20\n");
        has_copy.then(|| folder.write("app.log.1", &boot));
        folder.write("app.log", "");
        append(&folder, "other.log", "k=b v=1\n");
        assert_eq!(run.answer(), "k,v_sum\na,20\nb,1\n");
        append(&folder, "app.log", &format!("{boot}k=a v=1\n"));
        match has_copy {
            true => assert_eq!(run.answer(), "k,v_sum\na,41\nb,1\n"),
            false => run.end().fails(3, &["app.log", "--new"]),
        }
    }
}

#[test]
fn the_clock_alone_renews_an_answer() {
    let folder = Folder::new();
    folder.write("t.csv", "k,v\na,1\n");
    let mut run = Following::start(&folder, &[&["sql", "SELECT count(*), now() FROM 't.csv'"]]);
    assert_ne!(run.answer(), run.answer());
}

#[test]
fn the_state_and_the_rejects_are_saved_at_a_signal() {
    let folder = Folder::new();
    folder.write("app.log", "k=a v=1\n");
    let args = [&SUM[..], &["--state", "s.state", "--rejects", "bad.txt", "app.log*"]].concat();
    let mut run = Following::start(&folder, &[&args]);
    assert_eq!(run.answer(), "k,v_sum\na,1\n");
    append(&folder, "app.log", "k=a v=x\nk=a v=2\n");
    assert_eq!(run.answer(), "k,v_sum\na,3\n");
    append(&folder, "app.log", "k=a v=4\n");
    assert_eq!(run.answer(), "k,v_sum\na,7\n");
    assert_eq!(run.stop().code, Some(130));
    assert_eq!(folder.coord(&["merge", "s.state"]).ok(), "k,v_sum\na,7\n");
    assert_eq!(
        (folder.coord(&args).ok(), &*folder.read("bad.txt")),
        ("k,v_sum\na,7\n", "k=a v=x\n")
    );
}

#[test]
fn a_pipe_ends_with_its_last_answer() {
    let mut run = Following::start(
        &Folder::new(),
        &[&["sql", "SELECT filename, max(v) AS v FROM '-' GROUP BY 1"]],
    );
    run.send("{\"v\":9}\n");
    while run.answer() != "filename,v\n-,9\n" {}
    run.send("{\"v\":10}");
    assert_eq!(run.end().ok(), "filename,v\n-,10\n\n");
}

#[test]
fn rows_stream_once_each_until_their_limit() {
    let folder = Folder::new();
    folder.write("app.csv", "");
    let mut run = Following::start(
        &folder,
        &[&["sql", "SELECT *, line_number FROM 'app.csv' WHERE s >= 500 LIMIT 3 OFFSET 1"]],
    );
    append(&folder, "app.csv", "id,s\na,500\nb,200\nc,501\n");
    assert_eq!([run.line(), run.line()], ["id,s,line_number\n", "c,501,4\n"]);
    rename(&folder, "app.csv", "app.csv.1");
    append(&folder, "app.csv.1", "d,502\n");
    assert_eq!(run.line(), "d,502,5\n");
    append(&folder, "app.csv", "id,s\ne,503\nf,504\n");
    assert_eq!(run.end().ok(), "e,503,2\n");
}

#[test]
fn what_cannot_be_followed_says_why() {
    let folder = Folder::new();
    folder.write("t.csv", "time,k,v\n2026-03-03 10:00:00,a,1\n");
    let follow = |args: &[&str]| folder.coord(&[args, &["--follow"]].concat());
    for (statement, reason) in [
        ("FROM 't.csv' ORDER BY v", "orders rows"),
        ("SELECT lag(v) OVER () FROM 't.csv'", "cannot be followed"),
        ("SELECT count(*) FROM 't.csv' a JOIN 't.csv' b USING (k)", "more than once"),
        ("FROM 't.csv' WHERE v > (SELECT avg(v) FROM 't.csv')", "subquery"),
        ("SELECT 1", "reads no files"),
    ] {
        follow(&["sql", statement]).fails(2, &[reason]);
    }
    follow(&["run", "-g", "k", "absent.csv"]).fails(3, &["absent.csv"]);
    follow(&["run", "-g", "k", "-o", "out.csv", "*.csv"]).fails(2, &["out.csv is an input"]);

    let refused = follow(&[
        "sql",
        "SELECT k, sum(v) FROM 't.csv' WHERE time > now() - INTERVAL 5 MINUTE AND v > 0 GROUP BY k",
    ]);
    refused.fails(2, &["now()"]);
    let mut run = Following::start(&folder, &[&["sql", refused.stderr.lines().last().unwrap()]]);
    assert_eq!(run.answer(), "bucket,k,sum(v)\n2026-03-03 10:00:00,a,1\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_gets_as_much_as_fits_with_a_line_of_status() {
    let folder = Folder::new();
    folder.write(
        "in.csv",
        (0..30).fold("k,v\n".to_owned(), |text, key| format!("{text}k{key:02},1\n")),
    );
    let command = "stty cols 40 rows 6; \"$PROGRAM\" run -g k --follow --quiet - < in.csv";
    let mut script = Command::new("script");
    script.args(["-qec", command, "/dev/null"]).env("PROGRAM", env!("CARGO_BIN_EXE_brc-coord"));
    let done = Done::from(script.stdin(Stdio::null()).current_dir(folder.path()).output().unwrap());
    let frame = done
        .ok()
        .rsplit("\x1b[H\x1b[?7l")
        .next()
        .unwrap()
        .replace("\r\x1b[K", "")
        .replace('\r', "");
    assert!(frame.starts_with("k    count\nk00      1\nk01      1\n…\n30 rows, "), "{frame:?}");
    assert!(frame.ends_with("\n\x1b[J\x1b[?7h"), "{frame:?}");
}

#[test]
fn each_use_of_a_growing_table_has_the_same_rows() {
    let folder = Folder::new();
    folder.write("app.log", "k=a v=1\n");
    let statement =
        "SELECT count(*) - (SELECT count(*) FROM 'app.log') AS more, count(*) AS n FROM 'app.log'";
    let stops = std::sync::atomic::AtomicBool::new(false);
    let answer = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !stops.load(std::sync::atomic::Ordering::Relaxed) {
                append(&folder, "app.log", "k=a v=1\n");
            }
        });
        let answer = folder.coord(&["sql", "--allow-growth", statement]);
        stops.store(true, std::sync::atomic::Ordering::Relaxed);
        answer
    });
    let counted: usize = answer.ok().strip_prefix("more,n\n0,").unwrap().trim().parse().unwrap();
    assert!(counted < folder.read("app.log").lines().count(), "the log did not grow");
}
