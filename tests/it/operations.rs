//! What operators rely on: health, reflection, metrics, logs and settings from the environment.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;

use brc_proto::v1::worker_service_client::WorkerServiceClient;
use brc_proto::v1::{DescribeRequest, RunRequest};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tonic::Code;
use tonic::transport::Channel;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;
use tonic_reflection::pb::v1::ServerReflectionRequest;
use tonic_reflection::pb::v1::server_reflection_client::ServerReflectionClient;
use tonic_reflection::pb::v1::server_reflection_request::MessageRequest;
use tonic_reflection::pb::v1::server_reflection_response::MessageResponse;

use crate::support::{Done, Folder, Worker, readings};

const WORKER_SERVICE: &str = "brc.v1.WorkerService";

/// A worker, and the address of its monitoring port.
fn monitored(folder: &Folder, args: &[&str]) -> (Worker, String) {
    let ports = ["--listen", "127.0.0.1:0", "--monitor", "127.0.0.1:0", "--root", "."];
    let mut command = folder.worker_command(&[&ports, args].concat());
    let process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut worker = Worker { process, address: String::new() };
    let mut lines = BufReader::new(worker.process.stdout.take().unwrap()).lines();
    let mut address_after =
        |prefix| lines.next().unwrap().unwrap().strip_prefix(prefix).unwrap().to_owned();
    worker.address = address_after("listening on ");
    (worker, address_after("monitoring on "))
}

async fn connect(address: &str) -> Channel {
    Channel::from_shared(format!("http://{address}")).unwrap().connect().await.unwrap()
}

async fn health(address: &str, service: &str) -> Result<ServingStatus, Code> {
    let request = HealthCheckRequest { service: service.into() };
    let answer = HealthClient::new(connect(address).await).check(request).await;
    answer.map(|response| response.get_ref().status()).map_err(|status| status.code())
}

async fn services(address: &str) -> Vec<String> {
    let message_request = Some(MessageRequest::ListServices(String::new()));
    let request = ServerReflectionRequest { host: String::new(), message_request };
    let mut client = ServerReflectionClient::new(connect(address).await);
    let mut answers = client.server_reflection_info(tokio_stream::once(request)).await.unwrap();
    match answers.get_mut().message().await.unwrap().unwrap().message_response {
        Some(MessageResponse::ListServicesResponse(list)) => {
            list.service.into_iter().map(|service| service.name).collect()
        }
        other => panic!("not a list of services: {other:?}"),
    }
}

/// The status code and the body.
fn http_get(address: &str, path: &str) -> (u16, String) {
    let (mut stream, mut response) = (TcpStream::connect(address).unwrap(), String::new());
    stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).unwrap();
    stream.read_to_string(&mut response).unwrap();
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    (head.split(' ').nth(1).unwrap().parse().unwrap(), body.into())
}

/// Each sample by its name and labels, less the common prefix.
fn scrape(address: &str) -> HashMap<String, f64> {
    let (status, page) = http_get(address, "/metrics");
    assert_eq!(status, 200);
    let sample = |line: &str| {
        let (series, value) = line.rsplit_once(' ').unwrap();
        let name = series.split('{').next().unwrap();
        for description in ["HELP", "TYPE"] {
            assert!(page.contains(&format!("# {description} {name} ")), "{name} in {page}");
        }
        (series.strip_prefix("brc_worker_").unwrap().to_owned(), value.parse().unwrap())
    };
    page.lines().filter(|line| !line.starts_with('#')).map(sample).collect()
}

#[tokio::test]
async fn both_ports_answer_health_checks() {
    let folder = Folder::new();
    let (worker, monitor) = monitored(&folder, &[]);
    for address in [&worker.address, &monitor] {
        assert_eq!(health(address, "").await, Ok(ServingStatus::Serving));
        assert_eq!(health(address, WORKER_SERVICE).await, Ok(ServingStatus::Serving));
        assert_eq!(health(address, "other").await, Err(Code::NotFound));
    }
}

#[tokio::test]
async fn health_says_not_serving_after_sigterm() {
    let folder = Folder::new();
    let (mut worker, monitor) = monitored(&folder, &[]);
    let mut watches = Vec::new();
    for address in [&worker.address, &monitor] {
        let mut client = HealthClient::new(connect(address).await);
        let mut watch = client.watch(HealthCheckRequest::default()).await.unwrap().into_inner();
        assert_eq!(watch.message().await.unwrap().unwrap().status(), ServingStatus::Serving);
        watches.push(watch);
    }
    kill_process(Pid::from_child(&worker.process), Signal::TERM).unwrap();
    for watch in &mut watches {
        assert_eq!(watch.message().await.unwrap().unwrap().status(), ServingStatus::NotServing);
    }
    // The watches are still open, and must not keep it alive.
    assert_eq!(worker.process.wait().unwrap().code(), Some(0));
}

#[tokio::test]
async fn only_the_data_port_has_the_worker_service() {
    let folder = Folder::new();
    let (worker, monitor) = monitored(&folder, &[]);
    for (address, has_it) in [(&worker.address, true), (&monitor, false)] {
        let listed = services(address).await;
        assert!(listed.contains(&"grpc.health.v1.Health".into()), "{listed:?}");
        assert_eq!(listed.contains(&WORKER_SERVICE.into()), has_it, "{listed:?}");
        let mut client = WorkerServiceClient::new(connect(address).await);
        let refusal = client.describe(DescribeRequest {}).await.err().map(|status| status.code());
        assert_eq!(refusal, (!has_it).then_some(Code::Unimplemented));
    }
}

#[test]
fn metrics_agree_with_the_run() {
    let (folder, (content, want)) = (Folder::new(), readings(5000, 40));
    let (worker, monitor) = monitored(&folder, &["-j", "1", "--memory-limit", "64MiB"]);
    assert_eq!(scrape(&monitor)["scanned_bytes_total"], 0.0);
    folder.write("in.txt", &content);
    let hosts = folder.hosts(&[&worker.address]);
    let run =
        ["run", "--workers", hosts, "--range-size", "8192", "--stats-json", "s.json", "in.txt"];
    assert_eq!(folder.coord(&run).ok(), want);

    let (metrics, stats) = (scrape(&monitor), &folder.json("s.json")["workers"][0]);
    let reported = |name: &str| stats[name].as_f64().unwrap();
    for (name, value) in [
        ("jobs_total", 1.0),
        ("rows_total", 5000.0),
        ("lines_total", 5000.0),
        ("bad_rows_total", 0.0),
        ("scanned_bytes_total", content.len() as f64),
        ("ranges_total", reported("ranges")),
        ("huge_page_bytes_total", reported("huge_page_bytes")),
        ("threads", 1.0),
        ("group_memory_limit_bytes", f64::from(64 << 20)),
    ] {
        assert_eq!(metrics[name], value, "{name}");
    }
    assert!((metrics["busy_seconds_total"] / reported("seconds") - 1.0).abs() < 1e-6);
}

#[tokio::test]
async fn failures_are_counted_by_kind() {
    let (folder, elsewhere) = (Folder::new(), Folder::new());
    let (worker, monitor) = monitored(&folder, &[]);
    let failures = || {
        let metrics = scrape(&monitor);
        ["input", "unsupported", "protocol"]
            .map(|kind| metrics[&format!("failures_total{{kind=\"{kind}\"}}")])
    };
    let run = ["run", "--workers", elsewhere.hosts(&[&worker.address]), "in.txt"];
    elsewhere.write("in.txt", "a;1.0\n");
    elsewhere.coord(&run).fails(3, &["--root"]);
    assert_eq!(failures(), [1.0, 0.0, 0.0]);

    let foreign = if cfg!(target_arch = "aarch64") { "avx2" } else { "neon" };
    assert_ne!(elsewhere.coord(&[&run[..], &["--kernel", foreign]].concat()).code, Some(0));
    assert_eq!(failures(), [1.0, 1.0, 0.0]);

    let mut client = WorkerServiceClient::new(connect(&worker.address).await);
    let mut answers = client.run(tokio_stream::once(RunRequest::default())).await.unwrap();
    assert_eq!(answers.get_mut().message().await.unwrap_err().code(), Code::InvalidArgument);
    assert_eq!(failures(), [1.0, 1.0, 1.0]);
}

#[test]
fn the_monitoring_port_tells_nothing_of_the_data() {
    let folder = Folder::new();
    let (worker, monitor) = monitored(&folder, &[]);
    let path = folder.write("private.txt", "private;1.0\nprivate;private\n");
    let run = ["run", "--workers", folder.hosts(&[&worker.address]), "private.txt"];
    folder.coord(&run).fails(1, &["private.txt:2"]);

    assert_eq!(scrape(&monitor)["ranges_total"], 1.0);
    let (_, page) = http_get(&monitor, "/metrics");
    assert!(!page.contains("private") && !page.contains('/'), "{page}");
    for path in ["/", "/private.txt", path.to_str().unwrap()] {
        assert_eq!(http_get(&monitor, path), (404, String::new()));
    }
}

#[test]
fn a_monitoring_port_in_use_is_named() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let args = ["--listen", "127.0.0.1:0", "--root", ".", "--monitor", &address];
    Done::from(Folder::new().worker_command(&args).output().unwrap())
        .fails(3, &["cannot listen on", &address]);
}

#[test]
fn json_logs_carry_one_job_id_with_settings_from_the_environment() {
    let folder = Folder::new();
    let settings = [("BRC_LISTEN", "127.0.0.1:0"), ("BRC_ROOT", "."), ("BRC_LOG_FORMAT", "json")];
    let log = File::create(folder.path().join("worker.log")).unwrap();
    let worker = Worker::start(folder.worker_command(&[]).envs(settings).stderr(log));
    folder.write("in.txt", "a;1.0\n");
    let hosts = folder.hosts(&[&worker.address]);
    let settings = [("BRC_WORKERS", hosts), ("BRC_LOG_FORMAT", "json"), ("RUST_LOG", "brc=info")];
    let done =
        Done::from(folder.coord_command(&["run", "in.txt"]).envs(settings).output().unwrap());
    assert_eq!(done.ok(), "{a=1.0/1.0/1.0}\n");
    drop(worker);

    let job_of = |log: &str, message: &str| {
        let events: Vec<Value> =
            log.lines().map(|line| serde_json::from_str(line).expect(line)).collect();
        let event = events.iter().find(|event| event["message"] == message).expect(log);
        event["span"]["job"].as_str().expect(log).to_owned()
    };
    let job = job_of(&done.stderr, "job finished");
    assert_eq!(job.len(), 16);
    assert_eq!(job_of(&folder.read("worker.log"), "job started"), job);
}

#[test]
fn a_crowd_of_idle_connections_is_thinned_and_keeps_no_job_out() {
    use std::io::Read;
    let folder = Folder::new();
    folder.write("in.txt", "a;1\n");
    let worker = folder.worker(&[]);
    let mut crowd: Vec<_> =
        (0..140).map(|_| std::net::TcpStream::connect(&worker.address).unwrap()).collect();
    crowd[0].set_read_timeout(Some(std::time::Duration::from_secs(30))).unwrap();
    crowd[0].read_to_end(&mut Vec::new()).expect("the oldest is closed");
    let done = folder.coord(&["run", "--workers", folder.hosts(&[&worker.address]), "in.txt"]);
    assert_eq!(done.ok(), "{a=1.0/1.0/1.0}\n");
}

#[test]
fn a_wildcard_that_would_never_match_is_refused() {
    Folder::new().coord(&["certs", "--out", "certs", "*.example"]).fails(2, &["never matches"]);
}
