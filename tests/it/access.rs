//! A worker is closed by default: what it opens, where it listens, and whom it serves.

use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::{fs, io};

use brc_proto::v1::segment::Source;

use crate::faults::folder_with_input;
use crate::faults::relay::Relay;
use crate::faults::run::Run;
use crate::support::{Done, Folder, Worker};

/// A folder with `private.txt` and `root/open.txt`, and a worker on `root`.
fn confined_worker() -> (Folder, Worker) {
    let folder = Folder::new();
    folder.write("private.txt", "hidden;1.0\n");
    folder.write("root/open.txt", "a;1.0\n");
    let mut command = folder.worker_command(&["--listen", "127.0.0.1:0", "--root", "root"]);
    let worker = Worker::start(command.stderr(Stdio::null()));
    (folder, worker)
}

#[test]
fn links_are_followed_only_while_they_end_beneath_the_root() {
    let (folder, worker) = confined_worker();
    let (at, hosts) = (|name| folder.path().join(name), folder.hosts(&[&worker.address]));
    folder.write("root-sibling/in.txt", "hidden;1.0\n");
    symlink("../private.txt", at("root/relative.txt")).unwrap();
    symlink(at("private.txt"), at("root/absolute.txt")).unwrap();
    symlink("..", at("root/up")).unwrap();
    symlink(at("root/open.txt"), at("root/inside.txt")).unwrap();
    for path in [
        "private.txt",
        "root/../private.txt",
        "root-sibling/in.txt",
        "root/relative.txt",
        "root/absolute.txt",
        "root/up/private.txt",
    ] {
        folder.coord(&["run", "--workers", hosts, path]).fails(3, &[&worker.address, "--root"]);
    }
    for path in ["root/open.txt", "root/inside.txt", "root/up/root/open.txt"] {
        assert_eq!(folder.coord(&["run", "--workers", hosts, path]).ok(), "{a=1.0/1.0/1.0}\n");
    }
}

#[test]
fn a_worker_opens_only_regular_files_and_tells_nothing_of_others() {
    let (folder, worker) = confined_worker();
    folder.write("in.txt", "a;1.0\n");
    assert!(
        Command::new("mkfifo").arg(folder.path().join("root/fifo")).status().unwrap().success()
    );
    symlink("../absent.txt", folder.path().join("root/dangling.txt")).unwrap();
    for (path, reason) in [
        ("root/fifo", "not a regular file"),
        ("root", "not a regular file"),
        ("root/absent.txt", "No such file"),
        // What is missing outside the root looks like what is there.
        ("absent.txt", "--root"),
        ("root/dangling.txt", "--root"),
    ] {
        // The coordinator would not ask for these itself.
        let relay = Relay::to(&worker);
        let run = Run::on(&folder, &[&relay.address], &[]);
        let call = relay.accept();
        let mut range = call.hold(|message| message.is_range());
        range.first_segment().unwrap().source =
            Some(Source::Path(folder.path().join(path).to_str().unwrap().into()));
        call.pass(range);
        call.release();
        run.finish().fails(3, &[path, reason]);
    }
}

#[test]
fn off_loopback_a_worker_needs_a_choice() {
    let folder = Folder::new();
    // The root is missing, so even a broken check opens no port.
    for address in ["0.0.0.0:0", "[::]:0"] {
        let output = folder.worker_command(&["--listen", address, "--root", "absent"]).output();
        Done::from(output.unwrap()).fails(2, &["--tls-dir", "--insecure"]);
    }
}

/// Only root can act as another user, so anyone else passes over this test.
#[test]
fn without_tls_a_worker_serves_only_its_own_user_unless_it_is_insecure() {
    const NOBODY: u32 = 65534;
    if !rustix::process::geteuid().is_root() {
        return;
    }
    let folder = Folder::new();
    let program = folder.path().join("brc-coord");
    // A process of its own writes the copy, which cannot run while any process has it open for that.
    assert!(
        Command::new("cp")
            .arg(env!("CARGO_BIN_EXE_brc-coord"))
            .arg(&program)
            .status()
            .unwrap()
            .success()
    );
    folder.write("in.txt", "a;1.0\n");
    make_certs(&folder, "certs", "127.0.0.1");
    assert!(
        Command::new("chmod").args(["-R", "a+rX"]).arg(folder.path()).status().unwrap().success()
    );
    let as_nobody = |worker: &Worker, flags: &[&str]| {
        let args =
            ["run", "--wait", "0.2", "--workers", folder.hosts(&[&worker.address]), "in.txt"];
        let mut command = Command::new(&program);
        command.args(args).args(flags).current_dir(folder.path()).uid(NOBODY);
        Done::from(command.output().unwrap())
    };
    as_nobody(&folder.worker(&[]), &[]).fails(4, &["only its own user and root", "--tls-dir"]);
    let tls = ["--tls-dir", "certs"];
    assert_eq!(as_nobody(&folder.worker(&tls), &tls).ok(), "{a=1.0/1.0/1.0}\n");
    assert_eq!(as_nobody(&folder.worker(&["--insecure"]), &[]).ok(), "{a=1.0/1.0/1.0}\n");
}

fn make_certs(folder: &Folder, name: &str, host: &str) {
    folder.coord(&["certs", "--out", name, host]).ok();
}

/// Copies the CA of one folder and an identity from another into the layout of a Kubernetes secret.
fn make_secret(folder: &Folder, name: &str, authority: &str, identity: &str) {
    folder.write(&format!("{name}/ca.crt"), folder.read(&format!("{authority}/ca.crt")));
    for kind in ["crt", "key"] {
        folder.write(
            &format!("{name}/..data/tls.{kind}"),
            folder.read(&format!("{identity}.{kind}")),
        );
        symlink(format!("..data/tls.{kind}"), folder.path().join(format!("{name}/tls.{kind}")))
            .unwrap();
    }
}

#[test]
fn certs_keeps_keys_private_and_overwrites_nothing() {
    let folder = Folder::new();
    make_certs(&folder, "a/certs", "*.example.org");
    assert_eq!(fs::read_dir(folder.path().join("a/certs")).unwrap().count(), 5);
    for key in ["a/certs/worker.key", "a/certs/coordinator.key"] {
        assert_eq!(
            fs::metadata(folder.path().join(key)).unwrap().permissions().mode() & 0o777,
            0o600
        );
    }
    folder.write("used/coordinator.key", "old");
    folder.coord(&["certs", "--out", "used", "::1"]).fails(2, &["coordinator.key exists"]);
    assert_eq!(fs::read_dir(folder.path().join("used")).unwrap().count(), 1);
    assert_eq!(folder.read("used/coordinator.key"), "old");
    for host in ["a b", "a..b", "http://a"] {
        folder.coord(&["certs", "--out", "new", host]).fails(2, &["DNS name"]);
    }
}

#[test]
fn mutual_tls_works_by_address_by_name_and_from_a_secret() {
    let (folder, want) = folder_with_input();
    for host in ["127.0.0.1", "localhost"] {
        let (server, client) = (format!("{host}-server"), format!("{host}-client"));
        make_certs(&folder, host, host);
        make_secret(&folder, &server, host, &format!("{host}/worker"));
        make_secret(&folder, &client, host, &format!("{host}/coordinator"));
        for (server, client) in [(host, host), (&server, &client)] {
            let worker = folder.worker(&["--tls-dir", server]);
            // `localhost` may stand for this address too, so the port must be ours there as well.
            let twin = TcpListener::bind(worker.address.replace("127.0.0.1", "[::1]"));
            assert_ne!(twin.as_ref().err().map(io::Error::kind), Some(io::ErrorKind::AddrInUse));
            let hosts = folder.hosts(&[&worker.address.replace("127.0.0.1", host)]);
            let done = folder.coord(&["run", "--workers", hosts, "--tls-dir", client, "in.txt"]);
            assert_eq!(done.ok(), want);
        }
    }
}

#[test]
fn tls_refuses_strangers_and_never_falls_back() {
    let (folder, _) = folder_with_input();
    make_certs(&folder, "ours", "127.0.0.1");
    make_certs(&folder, "theirs", "127.0.0.1");
    make_certs(&folder, "elsewhere", "other.example");
    make_secret(&folder, "stranger", "ours", "theirs/coordinator");
    make_secret(&folder, "impostor", "ours", "ours/worker");
    let with = |name: Option<&'static str>| name.map_or(vec![], |name| vec!["--tls-dir", name]);
    for (server, client, reason) in [
        (Some("ours"), Some("theirs"), "invalid peer certificate"),
        (Some("ours"), Some("stranger"), "same CA"),
        (Some("ours"), Some("impostor"), "same CA"),
        (Some("elsewhere"), Some("elsewhere"), "not valid for name"),
        (Some("ours"), None, "--tls-dir"),
        (None, Some("ours"), "--tls-dir"),
    ] {
        let worker = folder.worker(&with(server));
        let mut run = Run::on(&folder, &[&worker.address], &with(client));
        run.until(&["cannot reach worker", reason]);
        let hurried = [&with(client)[..], &["--wait", "0.3"]].concat();
        Run::on(&folder, &[&worker.address], &hurried).finish().fails(4, &[&worker.address]);
    }
}

#[test]
fn an_unusable_tls_folder_is_refused_on_both_sides() {
    let (folder, _) = folder_with_input();
    folder.write("bad/ca.crt", "not a certificate");
    let worker = folder.worker(&[]);
    let hosts = folder.hosts(&[&worker.address]);
    for name in ["bad", "absent"] {
        folder
            .coord(&["run", "--workers", hosts, "--tls-dir", name, "in.txt"])
            .fails(2, &["ca.crt"]);
        let args = ["--listen", "127.0.0.1:0", "--root", ".", "--tls-dir", name];
        Done::from(folder.worker_command(&args).output().unwrap()).fails(2, &["ca.crt"]);
    }
}
