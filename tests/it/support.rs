//! Runs the binaries in a folder of their own, and works out right answers without them.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

/// The whole input at once, and cut into tiny ranges between two workers.
pub const SPLITS: [&[&str]; 2] = [&[], &["--local", "2", "--range-size", "7"]];

pub struct Folder(tempfile::TempDir);

pub struct Done {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Done {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Done {
    /// The output of a run that must have succeeded.
    #[track_caller]
    pub fn ok(&self) -> &str {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        &self.stdout
    }

    /// Asserts a failure with no result, whose message has all of `needles`.
    #[track_caller]
    pub fn fails(&self, code: i32, needles: &[&str]) {
        assert_eq!((self.code, self.stdout.as_str()), (Some(code), ""), "{}", self.stderr);
        assert!(
            needles.iter().all(|needle| self.stderr.contains(needle)),
            "{needles:?} not all in {}",
            self.stderr
        );
    }
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    fn prepare(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let settings = std::env::vars()
            .map(|(name, _)| name)
            .filter(|name| name.starts_with("BRC_") || name == "RUST_LOG");
        settings.for_each(|name| _ = command.env_remove(name));
        command.current_dir(self.path()).stdin(Stdio::null());
        command
    }

    pub fn coord_command(&self, args: &[&str]) -> Command {
        let mut command = self.prepare(env!("CARGO_BIN_EXE_brc-coord"));
        command.args(args);
        command
    }

    pub fn worker_command(&self, args: &[&str]) -> Command {
        let mut command = self.prepare(env!("CARGO_BIN_EXE_brc-worker"));
        command.args(args);
        command
    }

    pub fn coord(&self, args: &[&str]) -> Done {
        self.coord_command(args).output().unwrap().into()
    }

    /// A worker on loopback whose root is this folder.
    pub fn worker(&self, args: &[&str]) -> Worker {
        Worker::start(
            self.worker_command(&["--listen", "127.0.0.1:0", "--root", "."])
                .args(args)
                .stderr(Stdio::null()),
        )
    }

    /// Writes `hosts.txt`.
    pub fn hosts(&self, addresses: &[&str]) -> &'static str {
        self.write("hosts.txt", addresses.join("\n"));
        "hosts.txt"
    }
}

/// Killed when dropped.
pub struct Worker {
    pub process: Child,
    pub address: String,
}

impl Worker {
    pub fn start(command: &mut Command) -> Self {
        let mut worker = Self {
            process: command.stdout(Stdio::piped()).spawn().unwrap(),
            address: String::new(),
        };
        let mut line = String::new();
        BufReader::new(worker.process.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        worker.address =
            line.strip_prefix("listening on ").expect("the worker did not start").trim().into();
        worker
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// Runs `run ARGS in.txt` on `content` with each of [`SPLITS`].
pub fn run_split(content: impl AsRef<[u8]>, args: &[&str]) -> [Done; 2] {
    let folder = Folder::new();
    folder.write("in.txt", content);
    SPLITS.map(|split| folder.coord(&[&["run"], split, args, &["in.txt"]].concat()))
}

#[track_caller]
pub fn prints(content: impl AsRef<[u8]>, args: &[&str], want: &str) {
    for done in run_split(content, args) {
        assert_eq!(done.ok(), format!("{want}\n"));
    }
}

#[track_caller]
pub fn refuses(content: impl AsRef<[u8]>, args: &[&str], code: i32, needles: &[&str]) {
    for done in run_split(content, args) {
        done.fails(code, needles);
    }
}

/// An input in the challenge's format, and its answer.
pub fn readings(rows: u64, keys: u64) -> (String, String) {
    let (mut content, mut groups) = (String::new(), BTreeMap::<String, Vec<i64>>::new());
    let tenths = |value: i64| {
        format!("{}{}.{}", if value < 0 { "-" } else { "" }, value.abs() / 10, value.abs() % 10)
    };
    for row in 0..rows {
        let (number, value) =
            (row % keys, (row.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as i64 % 1999 - 999);
        let padding = if number % 9 == 0 { number * 7 % 90 } else { 0 };
        let key =
            format!("k{number}{}{}", "é".repeat(number as usize % 5), "x".repeat(padding as usize));
        writeln!(content, "{key};{}", tenths(value)).unwrap();
        groups.entry(key).or_default().push(value);
    }
    let entry = |(key, values): (&String, &Vec<i64>)| {
        let count = values.len() as i64;
        let mean = (2 * values.iter().sum::<i64>() + count).div_euclid(2 * count);
        let [min, mean, max] =
            [*values.iter().min().unwrap(), mean, *values.iter().max().unwrap()].map(tenths);
        format!("{key}={min}/{mean}/{max}")
    };
    (content, format!("{{{}}}\n", groups.iter().map(entry).collect::<Vec<_>>().join(", ")))
}
