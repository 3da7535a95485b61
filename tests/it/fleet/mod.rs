//! Workers over ssh, and hosts that each have their own files.
//!
//! Most of these need OpenSSH's client and server, and so are ignored unless they are asked for.

mod each_host;
mod ssh;
mod states;

use std::process::Command;

use crate::support::{Done, Folder};

const SUM: [&str; 5] = ["run", "-f", "v", "-a", "sum"];
const EACH: [&str; 3] = ["--workers", "hosts.txt", "--each-host"];

/// Hosts that are folders, each reached through a real sshd that logs its user in there.
///
/// The server speaks over the client's `ProxyCommand`, so no port has to be found for it.
struct Hosts(Folder);

impl Hosts {
    fn new(names: &[&str]) -> Self {
        let folder = Folder::new();
        let here = folder.path().display();
        for key in ["server", "user"] {
            let mut keygen = Command::new("ssh-keygen");
            keygen.args(["-q", "-t", "ed25519", "-N", "", "-f"]).arg(folder.path().join(key));
            assert!(keygen.status().unwrap().success());
        }
        folder.write("known", format!("* {}", folder.read("server.pub")));
        folder.write(
            "ssh.conf",
            format!(
                "IdentityFile {here}/user\nIdentitiesOnly yes\nBatchMode yes\nUserKnownHostsFile {here}/known\n\
                 StrictHostKeyChecking yes\nProxyCommand sh {here}/%h.dial\n"
            ),
        );
        // As root, sshd needs this folder.
        _ = std::fs::create_dir_all("/run/sshd");
        for name in names {
            folder.write(
                &format!("{name}.dial"),
                format!("exec /usr/sbin/sshd -i -f {here}/{name}.conf"),
            );
            folder.write(&format!("{name}.login"), "");
            folder.write(
                &format!("{name}.conf"),
                format!(
                    "HostKey {here}/server\nAuthorizedKeysFile {here}/user.pub\nStrictModes no\nDisableForwarding yes\n\
                     ForceCommand cd {here}/{name} && export HOME={here}/{name}.home XDG_CACHE_HOME= PATH={here}/bin:/usr/bin:/bin \
                     && . {here}/{name}.login && sh -c \"$SSH_ORIGINAL_COMMAND\"\n"
                ),
            );
            std::fs::create_dir(folder.path().join(name)).unwrap();
        }
        folder.write(
            "hosts.txt",
            names.iter().map(|name| format!("ssh://{name}\n")).collect::<String>(),
        );
        Self(folder)
    }

    /// The same, with a worker on the `PATH` of each, which spares the test a copy.
    fn with_workers(names: &[&str]) -> Self {
        let hosts = Self::new(names);
        std::fs::create_dir(hosts.path().join("bin")).unwrap();
        std::os::unix::fs::symlink(
            env!("CARGO_BIN_EXE_brc-worker"),
            hosts.path().join("bin/brc-worker"),
        )
        .unwrap();
        hosts
    }

    fn command(&self, args: &[&[&str]]) -> Command {
        let mut command = self.coord_command(&args.concat());
        command.env("BRC_SSH", format!("ssh -F {}/ssh.conf", self.path().display()));
        command
    }

    fn run(&self, args: &[&[&str]]) -> Done {
        self.command(args).output().unwrap().into()
    }

    /// Has a host's first connection end after so many bytes from the coordinator. Once it has, there is a file `cut`.
    fn cut_once(&self, name: &str, bytes: u64) {
        let (here, dial) = (self.path().display(), self.read(&format!("{name}.dial")));
        let limited = format!("dd bs=1 count={bytes} 2>/dev/null && touch {here}/cut");
        let dial = format!("[ -e {here}/cut ] && {dial}\n{{ {limited}; }} | {dial}");
        self.write(&format!("{name}.dial"), dial);
    }
}

impl std::ops::Deref for Hosts {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        &self.0
    }
}
