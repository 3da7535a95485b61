//! S3. The ignored tests need the server of `tests/with-s3.sh`.

use std::collections::HashMap;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::proxy::{self, SLOW_DOWN, exchange};
use super::{SUM, gzip, in_parts, utf16, zstd};
use crate::faults::run::Run;
use crate::support::{Done, Folder, Worker, readings};

/// As in `tests/with-s3.sh`.
const KEY: &str = "brc-test-key";
const SECRET: &str = "brc-test-secret";

fn server() -> String {
    let port = std::env::var("TEST_S3_PORT").expect("run this under tests/with-s3.sh");
    format!("127.0.0.1:{port}")
}

/// The server lets anyone write, and nobody read without the key.
fn put(key: &str, body: impl AsRef<[u8]>) {
    let (server, body) = (server(), body.as_ref());
    let head =
        format!("PUT /brc/{key} HTTP/1.1\r\nHost: {server}\r\nContent-Length: {}\r\n", body.len());
    // A server that is short of CPU may leave a request unanswered.
    let answer = (0..6).find_map(|_| exchange(&server, &head, body).ok()).expect("no answer");
    assert!(answer.starts_with(b"HTTP/1.1 200"), "{}", answer.escape_ascii());
}

/// Nothing of the environment remains, so no request goes anywhere but to `endpoint`.
fn using(endpoint: &str, mut command: Command) -> Command {
    command.env_clear().env("AWS_ENDPOINT_URL", format!("http://{endpoint}"));
    command.envs([("AWS_ACCESS_KEY_ID", KEY), ("AWS_SECRET_ACCESS_KEY", SECRET)]);
    command
}

fn coord(endpoint: &str, args: &[&str]) -> Done {
    using(endpoint, Folder::new().coord_command(args)).current_dir("/").output().unwrap().into()
}

fn worker(folder: &Folder, endpoint: &str, allowed: &str) -> Command {
    let args = ["--listen", "127.0.0.1:0", "--allow-s3", allowed];
    let mut command = using(endpoint, folder.worker_command(&args));
    command.stderr(Stdio::null());
    command
}

#[test]
fn a_refusal_is_told_without_the_secrets_that_it_repeats() {
    let endpoint = proxy::start(|head| {
        let body =
            format!("<Error><Code>InvalidToken</Code><Request>{head}{SECRET}</Request></Error>");
        format!("HTTP/1.1 400 Bad Request\r\nContent-Length: {}\r\n\r\n{body}", body.len()).into()
    });
    let folder = Folder::new();
    let mut command = using(&endpoint, folder.coord_command(&["count", "s3://brc/logs/"]));
    command.envs([("AWS_SESSION_TOKEN", "brc-test-token"), ("RUST_LOG", "trace")]);
    let done = Done::from(command.output().unwrap());
    done.fails(3, &["s3://brc/logs/: ", "400 Bad Request (InvalidToken)"]);
    assert!(!done.stderr.contains("brc-test-"), "{}", done.stderr);
    coord(&endpoint, &["count", "s3://brc/logs/../a"]).fails(2, &["`..`"]);
}

#[test]
#[ignore = "needs an S3 server"]
fn an_object_gives_the_answer_of_a_file() {
    let (content, want) = readings(700_000, 413);
    put("same/plain", &content);
    put("same/zstd", zstd(content.as_bytes()));
    for name in ["s3://brc/same/plain", "s3://brc/same/zstd"] {
        assert_eq!(coord(&server(), &["run", name]).ok(), want);
        assert_eq!(
            coord(&server(), &["run", "--local", "3", "--range-size", "1MB", name]).ok(),
            want
        );
        assert_eq!(coord(&server(), &["count", name]).ok(), "700000\n");
    }
    put("same/bad", content + "a;x\n");
    coord(&server(), &["run", "s3://brc/same/bad"]).fails(1, &["s3://brc/same/bad:700001: "]);
}

#[test]
#[ignore = "needs an S3 server"]
fn prefixes_and_globs_are_read_like_folders() {
    put("tree/a%20%C3%A9%2B%25.csv", "k,v\nx,1\n");
    put("tree/marker/", "");
    put("tree/sub/b.gz", gzip(b"v;k\n10;x"));
    put("tree/sub/c.csv", utf16("k,v\nx,100\n"));
    put("tree/_SUCCESS", "");
    put("tree/.crc", "?");
    put("tree-2/d.csv", "k,v\nx,1000\n");
    for (key, sum) in [
        ("tree", 111),
        ("tree/", 111),
        ("tree/**/*.csv", 101),
        ("tree*", 1111),
        ("tree/a é+%.csv", 1),
    ] {
        let done = coord(&server(), &[&SUM[..], &[&format!("s3://brc/{key}")]].concat());
        assert_eq!(done.ok(), format!("k,v_sum\nx,{sum}\n"), "{key}");
    }
    assert_eq!(coord(&server(), &["count", "s3://brc/tree/_SUCCESS"]).ok(), "0\n");
    for name in ["s3://brc/tre", "s3://no-such-bucket/a"] {
        coord(&server(), &["count", name]).fails(3, &[name]);
    }
}

#[test]
#[ignore = "needs an S3 server"]
fn a_prefix_may_have_more_objects_than_one_page_of_a_listing() {
    let (content, want) = readings(11_000, 413);
    for (index, part) in in_parts(&content, 10).iter().enumerate() {
        put(&format!("many/{index}"), part);
    }
    assert_eq!(coord(&server(), &["run", "--local", "2", "s3://brc/many/"]).ok(), want);
    assert_eq!(coord(&server(), &["count", "s3://brc/many"]).ok(), "11000\n");
}

#[test]
#[ignore = "needs an S3 server"]
fn an_object_that_is_overwritten_gives_no_answer() {
    let (folder, content) = (Folder::new(), readings(30_000, 13).0);
    let inputs = ["s3://brc/changing/small", "s3://brc/changing/large"];
    // In the second case it has been read before it changes.
    for (changed, text) in [(inputs[1], content.replace('1', "2")), (inputs[0], "a;2\n".into())] {
        put("changing/small", "a;1\n");
        put("changing/large", &content);
        let args = [&["run", "--range-size", "512"][..], &inputs].concat();
        let mut run = Run::spawn(&mut using(&server(), folder.coord_command(&args)));
        run.until(&["result received", "attempt=5 "]);
        put(changed.trim_start_matches("s3://brc/"), text);
        run.finish().fails(3, &[changed, "it changed during the run"]);
    }
}

#[test]
#[ignore = "needs an S3 server"]
fn each_read_is_pinned_to_the_version_that_the_run_began_with() {
    put("pinned", "a;1\n");
    // Only the worker's requests meet the other version.
    let endpoint = proxy::start(|head| {
        put("pinned", "a;2\n");
        let answer = exchange(&server(), head, b"").unwrap();
        put("pinned", "a;1\n");
        answer
    });
    let folder = Folder::new();
    let worker = Worker::start(&mut worker(&folder, &endpoint, "s3://brc"));
    let hosts = folder.path().join(folder.hosts(&[&worker.address]));
    coord(&server(), &["run", "--workers", hosts.to_str().unwrap(), "s3://brc/pinned"])
        .fails(3, &[&worker.address, "s3://brc/pinned: it changed during the run"]);
}

#[test]
#[ignore = "needs an S3 server"]
fn frames_zip_files_and_many_small_objects_give_the_answer_of_a_file() {
    let (content, want) = readings(100_000, 413);
    put("kinds/blocks.gz", super::bgzf(content.as_bytes()));
    put(
        "kinds/a.zip",
        super::zips::zipped(zip::CompressionMethod::DEFLATE, &[("a.txt", content.as_bytes())]),
    );
    for (number, part) in in_parts(&content, 5000).iter().enumerate() {
        put(&format!("kinds/many/{number}"), format!("name;degrees\n{part}"));
    }
    for key in ["blocks.gz", "a.zip", "many/"] {
        let args =
            ["run", "--local", "2", "--range-size", "50000", &format!("s3://brc/kinds/{key}")];
        assert_eq!(coord(&server(), &args).ok(), want, "{key}");
    }
}

#[test]
fn a_busy_server_is_asked_more_often_than_a_broken_one() {
    const REFUSALS: usize = 12;
    let asked = AtomicUsize::new(0);
    let endpoint = proxy::start(move |_| match asked.fetch_add(1, Relaxed) {
        ..REFUSALS => SLOW_DOWN.into(),
        _ => b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n".into(),
    });
    coord(&endpoint, &["count", "s3://brc/logs/"]).fails(3, &["400 Bad Request"]);
}

#[test]
fn settings_that_would_be_ignored_are_refused() {
    let (folder, endpoint) = (Folder::new(), proxy::start(|_| SLOW_DOWN.into()));
    let count = || using(&endpoint, folder.coord_command(&["count", "s3://brc/logs/"]));
    Done::from(count().env("AWS_VIRTUAL_HOSTED_STYLE_REQUEST", "true").output().unwrap())
        .fails(3, &["a host name"]);
    let mut command = count();
    command.env_remove("AWS_ACCESS_KEY_ID").env_remove("AWS_SECRET_ACCESS_KEY");
    for variable in ["AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_METADATA_ENDPOINT"] {
        command.env(variable, format!("http://{endpoint}"));
    }
    Done::from(command.output().unwrap()).fails(3, &["AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"]);
}

#[test]
#[ignore = "needs an S3 server"]
fn refusals_and_cut_bodies_are_retried() {
    let (content, want) = readings(300_000, 413);
    let parts = in_parts(&content, 200_000);
    put("flaky/plain", &parts[0]);
    put("flaky/gzip", gzip(parts[1].as_bytes()));
    let (faults, tries) = (Arc::new([0, 0].map(AtomicUsize::new)), Mutex::new(HashMap::new()));
    let counted = faults.clone();
    // Whatever is asked for meets a 503, and then a cut. A download goes on to the same last byte.
    let endpoint = proxy::start(move |head| {
        let range = head.lines().find(|line| line.starts_with("range:"));
        let asked = (head.lines().next(), range.and_then(|range| range.rsplit('-').next()));
        let tried = *tries
            .lock()
            .unwrap()
            .entry(format!("{asked:?}"))
            .and_modify(|tried| *tried += 1)
            .or_insert(0);
        let mut answer = exchange(&server(), head, b"").unwrap();
        let body = answer.len() - answer.windows(4).position(|end| end == b"\r\n\r\n").unwrap() - 4;
        match tried {
            0 => answer = SLOW_DOWN.into(),
            1 if body > 0 => answer.truncate(answer.len() - body.div_ceil(2)),
            _ => return answer,
        }
        counted[tried].fetch_add(1, Relaxed);
        answer
    });
    assert_eq!(coord(&endpoint, &["run", "--local", "2", "s3://brc/flaky/"]).ok(), want);
    assert!(faults.iter().all(|count| count.load(Relaxed) >= 5), "{faults:?}");
}

#[test]
#[ignore = "needs an S3 server"]
fn workers_use_their_own_settings_and_only_their_own_prefixes() {
    let folder = Folder::new();
    ["open/a", "open-not/a"].iter().for_each(|key| put(key, "a;1\n"));
    let requests = Arc::new(AtomicUsize::new(0));
    let counted = requests.clone();
    let endpoint = proxy::start(move |head| {
        counted.fetch_add(1, Relaxed);
        exchange(&server(), head, b"").unwrap()
    });
    let run = |worker: &Worker, input: &str| {
        let hosts = folder.path().join(folder.hosts(&[&worker.address]));
        coord(&server(), &["run", "--workers", hosts.to_str().unwrap(), input])
    };
    let allowed = Worker::start(&mut worker(&folder, &endpoint, "s3://other,s3://brc/open"));
    run(&allowed, "s3://brc/open-not/a").fails(3, &["s3://brc/open-not/a", "--allow-s3"]);
    run(&allowed, folder.write("file", "a;1\n").to_str().unwrap()).fails(3, &["no --root"]);
    let mut with_root = folder.worker_command(&["--listen", "127.0.0.1:0", "--root", "."]);
    with_root.stderr(Stdio::null());
    run(&Worker::start(&mut using(&endpoint, with_root)), "s3://brc/open/a")
        .fails(3, &["--allow-s3"]);
    assert_eq!(requests.load(Relaxed), 0);
    assert_eq!(run(&allowed, "s3://brc/open/a").ok(), "{a=1.0/1.0/1.0}\n");
    assert_eq!(requests.load(Relaxed), 1);

    let mut stranger = worker(&folder, &endpoint, "s3://brc");
    let stranger = Worker::start(stranger.env("AWS_SECRET_ACCESS_KEY", "another"));
    run(&stranger, "s3://brc/open/a").fails(3, &[&stranger.address, "403"]);
}

#[test]
#[ignore = "needs an S3 server"]
fn a_prefix_is_read_although_its_own_name_is_denied() {
    put("scoped/a", "a;1.0\n");
    let endpoint = proxy::start(|head| {
        if ["HEAD /brc/scoped ", "HEAD /brc/other "].iter().any(|start| head.starts_with(start)) {
            return b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
                .into();
        }
        exchange(&server(), head, b"").unwrap()
    });
    assert_eq!(coord(&endpoint, &["count", "s3://brc/scoped"]).ok(), "1\n");
    coord(&endpoint, &["count", "s3://brc/other"]).fails(3, &["403"]);
}

#[test]
#[ignore = "needs an S3 server"]
fn shards_of_an_object_are_saved_and_merged_there() {
    let (content, want) = readings(50_000, 413);
    put("sharded/input", content);
    for index in 0..3 {
        let (shard, state) = (format!("{index}/3"), format!("s3://brc/sharded/states/{index}"));
        let args = ["run", "--shard", &shard, "--save", &state, "s3://brc/sharded/input"];
        assert_eq!(coord(&server(), &args).ok(), "");
    }
    assert_eq!(coord(&server(), &["merge", "s3://brc/sharded/states/"]).ok(), want);
    coord(&server(), &["merge", "s3://brc/sharded/states/[02]"]).fails(3, &["shard 1/3"]);
}
