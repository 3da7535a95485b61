//! `--each-host`, with running workers that each have a folder of their own.

use std::io::Write;

use super::{EACH, SUM};
use crate::support::{Done, Folder, Worker};

pub struct Fleet {
    pub folder: Folder,
    pub workers: Vec<Worker>,
}

impl Fleet {
    /// Each is a host's name and its folder.
    pub fn start(folder: Folder, hosts: &[(&str, &str)]) -> Self {
        let start = |&(name, root): &(&str, &str)| {
            std::fs::create_dir_all(folder.path().join(root)).unwrap();
            let args = ["--listen", "127.0.0.1:0", "--quiet", "--root", root, "--host-name", name];
            Worker::start(&mut folder.worker_command(&args))
        };
        let workers: Vec<_> = hosts.iter().map(start).collect();
        folder.hosts(&Vec::from_iter(workers.iter().map(|own| &*own.address)));
        Self { folder, workers }
    }

    pub fn of_two() -> Self {
        Self::start(Folder::new(), &[("a", "a"), ("b", "b")])
    }

    pub fn run(&self, args: &[&[&str]]) -> Done {
        self.folder.coord(&[&args.concat()[..], &EACH].concat())
    }
}

pub fn gzip(text: &str) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(text.as_bytes()).unwrap();
    packer.finish().unwrap()
}

#[test]
fn the_answer_is_that_of_one_run_over_all_files() {
    let fleet = Fleet::of_two();
    let rows = |from: u64| {
        let row = |n: u64| {
            format!(
                "{n},k{},{},\"two\nlines {}\"\n",
                n % 7,
                n * 37 % 101,
                n.wrapping_mul(0x9e37_79b9_7f4a_7c15)
            )
        };
        "n,k,v,text\n".to_owned() + &(from..from + 9000).map(row).collect::<String>()
    };
    fleet.folder.write("a/logs/1.csv", rows(0));
    fleet.folder.write("a/logs/2.csv.gz", gzip(&rows(9000)));
    let frames = rows(18_000)
        .as_bytes()
        .chunks(50_000)
        .map(|part| zstd::encode_all(part, 1).unwrap())
        .collect::<Vec<_>>();
    fleet.folder.write("b/logs/1.csv.zst", frames.concat());
    fleet.folder.write("b/logs/2.csv", rows(27_000));
    for question in [
        &["run", "-g", "k", "-f", "v", "-a", "sum,first,last,median"][..],
        &["sql", "SELECT n, line_number FROM t WHERE v = 7"],
        &["sql", "SELECT count(*) FROM t WHERE v > (SELECT avg(v) FROM t)"],
        &["describe"],
        &["count"],
    ] {
        let want = fleet.folder.coord(&[question, &["a/logs", "b/logs"]].concat());
        for split in [&[][..], &["--range-size", "20000"]] {
            assert_eq!(fleet.run(&[question, &["logs"], split]).ok(), want.ok(), "{question:?}");
        }
    }
}

#[test]
fn a_host_is_a_column_and_a_part_of_each_place() {
    let fleet = Fleet::of_two();
    fleet.folder.write("a/it's $(x).log", "k,v\nx,1\n");
    fleet.folder.write("b/b.log", "k,v\nx,2\n");
    let names = ["sql", "SELECT filehost, filename, v FROM '*.log'"];
    assert_eq!(fleet.run(&[&names]).ok(), "filehost,filename,v\na,it's $(x).log,1\nb,b.log,2\n");
    assert_eq!(fleet.run(&[&SUM, &["--where", "filehost = b", "*.log"]]).ok(), "v_sum\n2\n");
    fleet.folder.write("b/b.log", "k,v\nx,2\nx,oops\n");
    fleet.run(&[&SUM, &["*.log"]]).fails(1, &["b:b.log:3:"]);
    fleet.folder.write("b/b.log", "k,v\nx,2\nx,3");
    assert_eq!(fleet.run(&[&SUM, &["--allow-growth", "*.log"]]).ok(), "v_sum\n3\n");
}

#[test]
fn a_host_without_files_is_named_and_one_that_is_missing_fails() {
    let mut fleet = Fleet::of_two();
    fleet.folder.write("a/app.log", "k,v\nx,1\n");
    for argument in ["app.log", "*.log"] {
        let done = fleet.run(&[&SUM, &["--quiet", argument]]);
        assert_eq!((done.ok(), &*done.stderr), ("v_sum\n1\n", "warning: no file matches on b\n"));
    }
    fleet.run(&[&SUM, &["app.log", "typo.log"]]).fails(3, &["typo.log", "no host has"]);
    drop(fleet.workers.pop());
    let args = [&SUM[..], &["--quiet", "--wait", "0.1", "app.log"]].concat();
    fleet.run(&[&args]).fails(4, &["1 missing host", "127.0.0.1", "--allow-missing-hosts"]);
    let done = fleet.run(&[&args, &["--allow-missing-hosts"]]);
    assert!(done.ok() == "v_sum\n1\n" && done.stderr.contains("going on without the host"));
    fleet.workers.clear();
    fleet.run(&[&args, &["--allow-missing-hosts"]]).fails(4, &["2 missing hosts"]);
}

#[test]
fn a_file_counts_once_under_any_names_of_it_or_of_its_host() {
    let fleet = Fleet::start(Folder::new(), &[("a", "a"), ("alias", "a")]);
    fleet.folder.write("a/pods/app.log", "k,v\nx,1\n");
    std::os::unix::fs::symlink("pods/app.log", fleet.folder.path().join("a/link.log")).unwrap();
    assert_eq!(
        fleet.run(&[&SUM, &["-g", "filehost", "*.log", "pods"]]).ok(),
        "filehost,v_sum\na,1\n"
    );
}

#[test]
fn a_running_worker_tells_of_nothing_outside_its_root() {
    let fleet = Fleet::start(Folder::new(), &[("a", "a")]);
    fleet.folder.write("private/secret.log", "k,v\nx,9\n");
    std::os::unix::fs::symlink("../private", fleet.folder.path().join("a/door")).unwrap();
    for argument in ["../private/*.log", "../private", "../absent", "door", "*/*.log", "."] {
        let done = fleet.run(&[&SUM, &[argument]]);
        done.fails(3, &["not beneath the worker's --root"]);
        assert!(!done.stderr.contains("secret"), "{}", done.stderr);
    }
    fleet.run(&[&SUM, &["s3://bucket/key"]]).fails(3, &["a:s3://bucket/key", "not a regular file"]);
}

#[test]
fn an_input_of_this_very_host_is_no_output() {
    let fleet = Fleet::of_two();
    fleet.folder.write("a/in.csv", "k,v\nx,1\n");
    fleet.run(&[&SUM, &["in.csv", "-o", "a/in.csv"]]).fails(2, &["is an input"]);
    assert_eq!(fleet.folder.read("a/in.csv"), "k,v\nx,1\n");
}
