//! Random lives of logs, with runs in between.
//!
//! Each run must give the answer of one plain run over every row that was ever written. Where a history has two
//! readings it may be refused, and the flags that tell the truth must then give that answer.

use std::fs::File;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::{append, bytes, cure, next_tick, remove, rename};
use crate::faults::run::Run;
use crate::sources::{gzip, zstd};
use crate::support::{Done, Folder};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Style {
    /// No two rows are alike.
    Numbered,
    /// Each file starts with the same rows.
    Banner,
    /// All rows are alike.
    Identical,
    /// Two hosts start with the same rows.
    Hosts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Event {
    FewRows,
    ManyRows,
    HalfRow,
    Rename,
    CopyAndTruncate,
    /// The same, with a run while the copy is half made.
    SlowCopy,
    Pack,
    /// The same, with a run while the archive is half made.
    SlowPack,
    Delete,
    Sync,
    Join,
    Edit,
    Kill,
    Run,
    RunByLink,
}

const EVENTS: [Event; 17] = {
    use Event::*;
    [
        FewRows,
        FewRows,
        ManyRows,
        HalfRow,
        Rename,
        Rename,
        CopyAndTruncate,
        SlowCopy,
        Pack,
        SlowPack,
        Delete,
        Sync,
        Join,
        Edit,
        Kill,
        Run,
        RunByLink,
    ]
};
const BANNER_ROWS: usize = 20;

/// A file, and the truth about it.
struct Part {
    name: String,
    /// With the header. A line that is half written is none.
    lines: usize,
    counted_lines: usize,
    /// Another input has all of its rows.
    is_copy: bool,
}

struct Host {
    /// From the oldest to the live log.
    parts: Vec<Part>,
    /// What the writer still owes of its last row.
    owed: String,
}

struct World {
    folder: Folder,
    random: SmallRng,
    style: Style,
    /// Empty for logfmt.
    header: &'static str,
    /// Rotated logs have dates in their names, and not numbers.
    has_dates: bool,
    hosts: Vec<Host>,
    /// Every row that was ended.
    rows: Vec<String>,
    /// The one that each host has begun.
    begun: Vec<Option<String>>,
    serial: usize,
    /// Something has happened since the last run that has two readings.
    may_refuse: bool,
    /// A log has been rotated since the last run.
    has_rotated: bool,
    history: Vec<(usize, Event)>,
}

impl World {
    fn row(&self, id: usize, key: usize, value: usize) -> String {
        match self.header {
            "" => format!("id={id} k=k{key} v={value}\n"),
            _ => format!("{id},k{key},{value}\n"),
        }
    }

    fn next_row(&mut self) -> String {
        self.serial += 1;
        let (key, value) = (self.random.random_range(0..5), self.random.random_range(0..999));
        if self.style == Style::Identical {
            self.row(0, 0, 1)
        } else {
            self.row(self.serial, key, value)
        }
    }

    fn live(&mut self, host: usize) -> &mut Part {
        self.hosts[host].parts.last_mut().unwrap()
    }

    fn add(&mut self, host: usize, rows: Vec<String>) {
        let text = std::mem::take(&mut self.hosts[host].owed) + &rows.concat();
        let rows: Vec<_> = self.begun[host].take().into_iter().chain(rows).collect();
        self.live(host).lines += rows.len();
        self.rows.extend(rows);
        append(&self.folder, &live_name(host), &text);
    }

    fn write(&mut self, host: usize, count: usize) {
        let rows = (0..count).map(|_| self.next_row()).collect();
        self.add(host, rows);
    }

    fn write_half(&mut self, host: usize) {
        self.write(host, 1);
        let row = self.next_row();
        let (start, owed) = row.split_at(row.len() - self.random.random_range(1..6));
        append(&self.folder, &live_name(host), start);
        (self.hosts[host].owed, self.begun[host]) = (owed.into(), Some(row));
    }

    /// Creates the live log, or cuts it.
    fn begin_log(&mut self, host: usize) {
        next_tick(&self.folder);
        self.folder.write(&live_name(host), self.header);
        let lines = self.header.lines().count();
        self.hosts[host].parts.push(Part {
            name: live_name(host),
            lines,
            counted_lines: 0,
            is_copy: false,
        });
        if self.style == Style::Banner {
            self.add(
                host,
                (0..BANNER_ROWS).map(|line| self.row(1_000_000 + line, 0, line)).collect(),
            );
        }
    }

    /// Frees the name that the live log is rotated to, and returns it.
    fn make_room(&mut self, host: usize) -> String {
        self.serial += 1;
        if self.has_dates {
            return format!("{}-{}", live_name(host), 20_260_000 + self.serial);
        }
        for part in &mut self.hosts[host].parts {
            let Some(rest) = part.name.strip_prefix(&format!("{}.", live_name(host))) else {
                continue;
            };
            let (number, packing) = rest.split_at(rest.find('.').unwrap_or(rest.len()));
            let name =
                format!("{}.{}{packing}", live_name(host), number.parse::<u32>().unwrap() + 1);
            rename(&self.folder, &part.name, &name);
            part.name = name;
        }
        format!("{}.1", live_name(host))
    }

    fn rotate(&mut self, host: usize, event: Event) {
        // A log that is cut with nothing but its banner, and writes that again, shows no trace of the cut.
        self.write(host, usize::from(event != Event::Rename));
        let (name, text) = (self.make_room(host), bytes(&self.folder, &live_name(host)));
        self.may_refuse |= self.style != Style::Numbered && event != Event::Rename;
        if event == Event::SlowCopy {
            self.folder.write(&name, &text[..self.random.random_range(0..=text.len())]);
            self.run_with_copy(host, &name);
            self.may_refuse |= self.style == Style::Identical;
        }
        match event {
            Event::Rename => rename(&self.folder, &live_name(host), &name),
            _ => _ = self.folder.write(&name, text),
        }
        (self.live(host).name, self.has_rotated) = (name, true);
        self.begin_log(host);
    }

    fn run_with_copy(&mut self, host: usize, name: &str) {
        self.hosts[host]
            .parts
            .insert(0, Part { name: name.into(), lines: 0, counted_lines: 0, is_copy: true });
        self.run("logs");
        self.hosts[host].parts.remove(0);
    }

    fn pack(&mut self, host: usize, is_slow: bool) {
        let rotated = &self.hosts[host].parts[..self.hosts[host].parts.len() - 1];
        let Some(index) = rotated.iter().position(|part| !is_packed(&part.name)) else { return };
        let (name, is_gzip) = (rotated[index].name.clone(), self.random.random());
        let (text, packed) =
            (bytes(&self.folder, &name), name.clone() + if is_gzip { ".gz" } else { ".zst" });
        let archive = if is_gzip { gzip(&text) } else { zstd(&text) };
        if is_slow {
            self.folder.write(&packed, &archive[..self.random.random_range(0..=archive.len())]);
            self.run_with_copy(host, &packed);
        }
        // As gzip does, it keeps the time of the last write.
        let written = self.folder.path().join(&name).metadata().unwrap().modified().unwrap();
        File::open(self.folder.write(&packed, archive)).unwrap().set_modified(written).unwrap();
        remove(&self.folder, &name);
        self.hosts[host].parts[index].name = packed;
        self.may_refuse |= self.style == Style::Identical;
    }

    fn delete(&mut self, host: usize) {
        if let [oldest, _, ..] = &self.hosts[host].parts[..]
            && oldest.counted_lines == oldest.lines
        {
            remove(&self.folder, &self.hosts[host].parts.remove(0).name);
            // It may have had more rows, if no run has seen it since it was live.
            self.may_refuse |= self.style != Style::Numbered || self.has_rotated;
        }
    }

    /// Replaces the live log with a file that has the same text.
    fn sync(&mut self, host: usize) {
        self.folder.write("part", bytes(&self.folder, &live_name(host)));
        rename(&self.folder, "part", &live_name(host));
        self.may_refuse |= self.style != Style::Numbered;
    }

    /// Joins the two oldest files, if the first is counted to its end.
    fn join(&mut self, host: usize) {
        let [first, second, _, ..] = &self.hosts[host].parts[..] else { return };
        if is_packed(&first.name) || is_packed(&second.name) || first.counted_lines < first.lines {
            return;
        }
        self.serial += 1;
        let (name, header_lines) =
            (format!("logs/h{host}/joined{}x.log", self.serial), self.header.lines().count());
        self.folder.write(
            &name,
            self.folder.read(&first.name) + &self.folder.read(&second.name)[self.header.len()..],
        );
        [first, second].iter().for_each(|part| remove(&self.folder, &part.name));
        let lines = first.lines + second.lines - header_lines;
        let counted_lines = first.lines + second.counted_lines.saturating_sub(header_lines);
        self.hosts[host].parts.splice(..2, [Part { name, lines, counted_lines, is_copy: false }]);
        self.may_refuse = true;
    }

    /// Corrects a counted row of the live log. The answer keeps the value that it was counted with.
    fn edit(&mut self, host: usize) {
        let (first, counted) = (self.header.lines().count(), self.live(host).counted_lines);
        if counted > first {
            let text = self.folder.read(&live_name(host));
            let mut lines: Vec<String> = text.split_inclusive('\n').map(String::from).collect();
            self.serial += 1;
            lines[self.random.random_range(first..counted)] = self.row(self.serial, 7, 7);
            self.folder.write(&live_name(host), lines.concat());
            self.may_refuse = true;
        }
    }

    /// The run has so many ranges that it is held before its end.
    fn kill(&mut self, host: usize) {
        self.run("logs");
        self.write(host, 2000);
        let args = self
            .command(&["--state", "state", "--checkpoint", "0.001", "--range-size", "64"], "logs");
        let args: Vec<_> = args.iter().map(String::as_str).collect();
        let mut run = Run::spawn(&mut self.folder.coord_command(&args));
        for _ in 0..self.random.random_range(1..40) {
            run.until(&["result received"]);
        }
        assert!(run.process.try_wait().unwrap().is_none());
        drop(run);
        self.run("logs");
    }

    fn question(&self) -> [&'static str; 7] {
        // Rows of several hosts have no order.
        let statistics =
            if self.hosts.len() > 1 { "count,sum,median" } else { "count,sum,median,first,last" };
        ["run", "-g", "k", "-f", "v", "-a", statistics]
    }

    /// `root` is the folder of the logs, or a link to it.
    fn command(&self, flags: &[&str], root: &str) -> Vec<String> {
        let files = self
            .hosts
            .iter()
            .flat_map(|host| &host.parts)
            .map(|part| part.name.replacen("logs", root, 1));
        self.question().iter().chain(flags).map(|&word| word.into()).chain(files).collect()
    }

    fn coord(&self, args: &[String]) -> Done {
        self.folder.coord(&args.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// For each file that a refusal names, the flag that is true of it.
    fn truth(&self, refusal: &Done, root: &str) -> Vec<String> {
        let names = cure(refusal, "are counted already").split(" --counted ").skip(1);
        let flag = |value: &str| {
            let name = value.split(':').next().unwrap();
            let mut parts = self.hosts.iter().flat_map(|host| &host.parts);
            let part = parts.find(|part| part.name.replacen("logs", root, 1) == name).unwrap();
            let is_asked_if_copy = refusal
                .stderr
                .lines()
                .any(|line| line.contains(&format!("{name}: ")) && line.contains("adds nothing"));
            match part.counted_lines {
                _ if part.is_copy => ["--counted".into(), name.into()],
                lines if lines > self.header.lines().count() && !is_asked_if_copy => {
                    ["--counted".into(), format!("{name}:{lines}")]
                }
                _ => ["--new".into(), name.into()],
            }
        };
        names.flat_map(flag).collect()
    }

    fn run(&mut self, root: &str) {
        let (mut args, mut said) = (self.command(&["--state", "state"], root), String::new());
        let mut done = self.coord(&args);
        // One file's flag may leave a doubt about another.
        for _ in 0..3 {
            if done.code == Some(3) && self.may_refuse && done.stderr.contains("--counted") {
                said += &done.stderr;
                args.extend(self.truth(&done, root));
                done = self.coord(&args);
            }
        }
        said += &done.stderr;
        self.folder.write("all.log", String::from(self.header) + &self.rows.concat());
        let plain = self.folder.coord(&[&self.question()[..], &["all.log"]].concat());
        assert_eq!(
            done.stdout,
            plain.ok(),
            "{:?} {:?}\n{args:?}\n{said}",
            self.style,
            self.history
        );
        self.hosts
            .iter_mut()
            .flat_map(|host| &mut host.parts)
            .for_each(|part| part.counted_lines = part.lines);
        (self.may_refuse, self.has_rotated) = (false, false);
    }
}

fn live_name(host: usize) -> String {
    format!("logs/h{host}/app.log")
}

fn is_packed(name: &str) -> bool {
    name.ends_with(".gz") || name.ends_with(".zst")
}

fn play(seed: u64) {
    let style = [Style::Numbered, Style::Banner, Style::Identical, Style::Hosts][seed as usize % 4];
    let (mut random, hosts) =
        (SmallRng::seed_from_u64(seed), if style == Style::Hosts { 2 } else { 1 });
    let mut world = World {
        folder: Folder::new(),
        style,
        header: if random.random() { "" } else { "id,k,v\n" },
        has_dates: random.random(),
        random,
        hosts: (0..hosts).map(|_| Host { parts: Vec::new(), owed: String::new() }).collect(),
        rows: Vec::new(),
        begun: vec![None; hosts],
        serial: 0,
        may_refuse: false,
        has_rotated: false,
        history: Vec::new(),
    };
    std::os::unix::fs::symlink("logs", world.folder.path().join("link")).unwrap();
    let first_rows: Vec<_> =
        (0..if hosts > 1 { 30 } else { 2 }).map(|_| world.next_row()).collect();
    for host in 0..hosts {
        world.begin_log(host);
        world.add(host, first_rows.clone());
    }
    for _ in 0..24 {
        let (host, event) =
            (world.random.random_range(0..hosts), *EVENTS.choose(&mut world.random).unwrap());
        let count = world.random.random_range(1..30);
        world.history.push((host, event));
        match event {
            Event::FewRows => world.write(host, count),
            Event::ManyRows => world.write(host, count * 40),
            Event::HalfRow => world.write_half(host),
            Event::Rename | Event::CopyAndTruncate | Event::SlowCopy => world.rotate(host, event),
            Event::Pack | Event::SlowPack => world.pack(host, event == Event::SlowPack),
            Event::Delete => world.delete(host),
            Event::Sync => world.sync(host),
            Event::Join => world.join(host),
            Event::Edit => world.edit(host),
            Event::Kill => world.kill(host),
            Event::Run => world.run("logs"),
            Event::RunByLink => world.run("link"),
        }
    }
    world.run("logs");
}

fn play_all(seeds: std::ops::Range<u64>) {
    let failed: Vec<_> =
        seeds.filter(|&seed| std::panic::catch_unwind(|| play(seed)).is_err()).collect();
    assert!(failed.is_empty(), "the seeds {failed:?} failed");
}

#[test]
fn every_history_ends_in_the_answer_of_one_run() {
    play_all(0..8);
}

#[test]
#[ignore = "takes minutes"]
fn many_more_histories() {
    play_all(8..200);
}
