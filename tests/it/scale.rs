//! `brc-coord scale`. Nothing here depends on how fast a step is.

use serde_json::Value;

use crate::support::{Done, Folder, readings};

fn scale(folder: &Folder, args: &[&str]) -> Done {
    folder.write("in.txt", readings(2000, 20).0);
    folder.coord(&[&["scale", "--runs", "1"], args, &["in.txt"]].concat())
}

/// Checks that the figures agree with each other, and that each job ran on these workers and threads.
#[track_caller]
fn check_steps(report: &Value, shapes: &[(u64, u64)]) {
    let steps = report["steps"].as_array().unwrap();
    assert_eq!(steps.len(), 2 * shapes.len(), "{report:#}");
    let number = |value: &Value, field: &str| value[field].as_f64().unwrap();
    for (job, steps) in ["count", "aggregate"].into_iter().zip(steps.chunks(shapes.len())) {
        for (step, &(workers, threads)) in steps.iter().zip(shapes) {
            assert_eq!(step["job"], job);
            assert_eq!([&step["workers"], &step["threads"]], [workers, threads]);
            let close = |field, want: f64| {
                assert!((number(step, field) / want - 1.0).abs() < 1e-9, "{field} of {step}");
            };
            close("bytes_per_second", number(report, "bytes") / number(step, "seconds"));
            let speed_up = number(&steps[0], "seconds") / number(step, "seconds");
            close("efficiency", speed_up / (workers * threads) as f64);
            let (buses, bandwidth) =
                (step["buses"].as_array().unwrap(), "bandwidth_bytes_per_second");
            close(bandwidth, buses.iter().map(|bus| number(bus, bandwidth)).sum());
            assert!(step["bound"] == "cpu" || step["bound"] == "memory", "{step}");
        }
    }
}

#[test]
fn local_steps_cover_threads_and_workers_in_all_three_forms() {
    let folder = Folder::new();
    let done = scale(&folder, &["--local", "2", "-j", "2", "--json", "s.json", "--svg", "s.svg"]);
    let table = done.ok();
    check_steps(&folder.json("s.json"), &[(1, 1), (1, 2), (2, 1), (2, 2)]);

    assert!(table.lines().all(|line| line.len() <= 80), "{table}");
    let rows = |job| table.lines().filter(|line| line.starts_with(job)).count();
    assert_eq!([rows("count "), rows("aggregate ")], [4, 4], "{table}");
    let svg = folder.read("s.svg");
    assert!(svg.starts_with("<svg ") && svg.trim_end().ends_with("</svg>"), "{svg}");
    assert_eq!(svg.matches("2 workers × 1 thread\n").count(), 2, "{svg}");
}

#[test]
fn remote_workers_count_once_and_are_known_to_share_a_bus() {
    let folder = Folder::new();
    let [a, b] = [["-j", "2"], ["-j", "1"]].map(|threads| folder.worker(&threads));
    // It accepts connections, and never answers.
    let mute = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mute_address = mute.local_addr().unwrap().to_string();
    let hosts = folder.hosts(&[&a.address, &mute_address, &a.address, &b.address]);
    let done = scale(&folder, &["--workers", hosts, "--connect-timeout", "3", "--json", "-"]);

    let report: Value = serde_json::from_str(done.ok()).unwrap();
    check_steps(&report, &[(1, 1), (1, 2), (2, 1)]);
    assert!(
        done.stderr.contains(&format!("cannot reach worker {mute_address}")),
        "{}",
        done.stderr
    );
    if cfg!(target_os = "linux") {
        let sharers = &report["steps"][2]["buses"][0]["workers"];
        assert_eq!(*sharers, serde_json::json!([a.address, b.address]));
        assert!(done.stderr.contains(&format!("shared by {}", a.address)), "{}", done.stderr);
    }
}

#[test]
fn without_a_worker_there_is_no_result() {
    let folder = Folder::new();
    let mute = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = mute.local_addr().unwrap().to_string();
    let args =
        ["--workers", folder.hosts(&[&address]), "--wait", "0.1", "--connect-timeout", "0.1"];
    scale(&folder, &args).fails(4, &[&address, "--wait"]);
}

#[test]
fn bad_input_leaves_no_files() {
    let folder = Folder::new();
    folder.write("bad.txt", "a;1.0\na;cold\n");
    folder.write("empty.txt", "");
    for (file, code, needle) in [
        ("bad.txt", 1, "bad.txt:2:"),
        ("empty.txt", 2, "is empty"),
        ("absent.txt", 3, "absent.txt"),
    ] {
        folder.coord(&["scale", "--json", "s.json", "--svg", "s.svg", file]).fails(code, &[needle]);
    }
    folder.coord(&["scale", "--svg", "bad.txt", "bad.txt"]).fails(2, &["is an input"]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}
