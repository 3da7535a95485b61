//! Random lives of a log, with runs in between. Each run must give the answer of one plain run over all its rows.

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::{append, bytes, remove};
use crate::faults::run::Run;
use crate::sources::{gzip, zstd};
use crate::support::Folder;

const QUESTION: [&str; 7] =
    ["run", "-g", "k", "-f", "v", "-a", "count,sum,median,distinct,first,last"];
const LIVE: &str = "logs/z.log";

struct Log {
    folder: Folder,
    random: SmallRng,
    /// Empty for logfmt.
    header: &'static str,
    /// Every row that was begun.
    rows: Vec<String>,
    /// What the writer still owes of the last.
    owed: String,
    /// The older files, each with whether a run has seen all of it.
    rotated: Vec<(String, bool)>,
    rotations: usize,
    history: Vec<&'static str>,
}

impl Log {
    fn write(&mut self, count: usize, is_cut: bool) {
        let mut text = std::mem::take(&mut self.owed);
        for _ in 0..count {
            let (id, key, value) =
                (self.rows.len(), self.random.random_range(0..5), self.random.random_range(0..999));
            self.rows.push(match self.header {
                "" => format!("id={id} k=k{key} v={value}\n"),
                _ => format!("{id},k{key},{value}\n"),
            });
            text += &self.rows[id];
        }
        if is_cut && count > 0 {
            self.owed = text.split_off(text.len() - self.random.random_range(1..6));
        }
        append(&self.folder, LIVE, &text);
    }

    fn rotate(&mut self, by_copy: bool) {
        self.write(1, false);
        self.rotations += 1;
        let (name, path) = (format!("logs/{:03}.log", self.rotations), self.folder.path());
        if by_copy {
            self.folder.write(&name, bytes(&self.folder, LIVE));
        } else {
            std::fs::rename(path.join(LIVE), path.join(&name)).unwrap();
        }
        self.folder.write(LIVE, self.header);
        self.rotated.push((name, false));
    }

    fn pack(&mut self) {
        let Some((name, _)) = self.rotated.iter_mut().find(|(name, _)| name.ends_with(".log"))
        else {
            return;
        };
        let (text, is_gzip) = (bytes(&self.folder, name), self.random.random());
        remove(&self.folder, name);
        *name += if is_gzip { ".gz" } else { ".zst" };
        self.folder.write(name, if is_gzip { gzip(&text) } else { zstd(&text) });
    }

    fn delete(&mut self) {
        if let Some((_, true)) = self.rotated.first() {
            remove(&self.folder, &self.rotated.remove(0).0);
        }
    }

    /// The run has so many ranges that it is held before its end.
    fn kill(&mut self) {
        self.write(3000, false);
        let flags = ["--state", "state", "--checkpoint", "0.001", "--range-size", "64", "logs"];
        let mut run = Run::spawn(&mut self.folder.coord_command(&[&QUESTION[..], &flags].concat()));
        for _ in 0..self.random.random_range(1..40) {
            run.until(&["result received"]);
        }
        assert!(run.process.try_wait().unwrap().is_none());
    }

    fn check(&mut self) {
        let whole = &self.rows[..self.rows.len() - usize::from(!self.owed.is_empty())];
        self.folder.write("all.log", String::from(self.header) + &whole.concat());
        let run = |args: &[&str]| self.folder.coord(&[&QUESTION[..], args].concat());
        let (resumed, plain) = (run(&["--state", "state", "logs"]), run(&["all.log"]));
        assert_eq!(resumed.stdout, plain.ok(), "{:?}\n{}", self.history, resumed.stderr);
        self.rotated.iter_mut().for_each(|(_, is_seen)| *is_seen = true);
    }
}

fn play(seed: u64) {
    let header = if seed.is_multiple_of(2) { "" } else { "id,k,v\n" };
    let mut log = Log {
        folder: Folder::new(),
        random: SmallRng::seed_from_u64(seed),
        header,
        rows: Vec::new(),
        owed: String::new(),
        rotated: Vec::new(),
        rotations: 0,
        history: Vec::new(),
    };
    log.folder.write(LIVE, header);
    log.write(2, false);
    let events = ["few", "many", "cut", "rename", "copy", "pack", "delete", "kill", "run", "run"];
    for _ in 0..24 {
        let (event, count) =
            (events[log.random.random_range(0..events.len())], log.random.random_range(1..30));
        log.history.push(event);
        match event {
            "few" | "cut" => log.write(count, event == "cut"),
            "many" => log.write(count * 40, false),
            "rename" | "copy" => log.rotate(event == "copy"),
            "pack" => log.pack(),
            "delete" => log.delete(),
            "kill" => log.kill(),
            _ => log.check(),
        }
    }
    log.check();
}

#[test]
fn appends_rotations_and_kills_end_in_the_answer_of_one_run() {
    (0..6).for_each(play);
}

#[test]
#[ignore = "takes minutes"]
fn many_more_histories() {
    (6..200).for_each(play);
}
