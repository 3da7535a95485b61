//! No slip of the hand, late error or odd name does harm.

use crate::support::{Done, Folder};

#[test]
fn save_replaces_only_a_state() {
    let folder = Folder::new();
    folder.write("a.csv", "k,v\na,1\n");
    folder.write("b.csv", "k,v\nb,1\n");
    folder.write("empty", "");
    // The shell has expanded `--save *.csv`.
    folder
        .coord(&["run", "-g", "k", "--save", "a.csv", "b.csv"])
        .fails(2, &["a.csv is no saved state"]);
    for state in ["new", "new", "empty"] {
        folder.coord(&["run", "-g", "k", "--save", state, "a.csv", "b.csv"]).ok();
        assert_eq!(folder.coord(&["merge", state]).ok(), "k,count\na,1\nb,1\n");
    }
    folder.write("notes", "text");
    folder.coord(&["merge", "--save", "notes", "new"]).fails(2, &["notes is no saved state"]);
    assert_eq!(folder.read("a.csv"), "k,v\na,1\n");
}

/// Stands in for a file system that finds its disk full only at the call that `FAIL` names.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
const LATE_ERRORS: &str = r#"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int fails(const char *call, int descriptor) {
    struct stat file;
    return !strcmp(getenv("FAIL"), call) && !fstat(descriptor, &file) && S_ISREG(file.st_mode)
        && file.st_size > 0 && (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

static int pass_on(const char *call, long number, int descriptor) {
    int is_failing = fails(call, descriptor), result = syscall(number, descriptor);
    if (is_failing) errno = ENOSPC;
    return is_failing ? -1 : result;
}

int fsync(int descriptor) { return pass_on("fsync", SYS_fsync, descriptor); }
int close(int descriptor) { return pass_on("close", SYS_close, descriptor); }
"#;

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn an_error_at_fsync_or_close_is_reported_and_keeps_the_old_file() {
    let folder = Folder::new();
    let (source, library) = (folder.write("late.c", LATE_ERRORS), folder.path().join("late.so"));
    let mut compile = std::process::Command::new("cc");
    assert!(
        compile
            .args(["-shared", "-fPIC", "-o"])
            .args([&library, &source])
            .status()
            .unwrap()
            .success()
    );
    folder.write("in.csv", "k,v\na,1\n");
    folder.write("out.csv", "old");
    let run = |call| {
        let mut command = folder.coord_command(&["run", "-g", "k", "-o", "out.csv", "in.csv"]);
        Done::from(command.env("LD_PRELOAD", &library).env("FAIL", call).output().unwrap())
    };
    for call in ["fsync", "close"] {
        run(call).fails(3, &["out.csv: No space left"]);
        assert_eq!(folder.read("out.csv"), "old");
    }
    run("nothing").ok();
    assert_eq!(folder.read("out.csv"), "k,count\na,1\n");
}

#[test]
fn no_message_holds_a_control_character() {
    const NAME: &str = "\x1b[2J\nwarning\u{202e}.csv";
    let folder = Folder::new();
    folder.write(NAME, "k,v\na,\x1b[2J\n");
    folder.write(&format!("d/.{NAME}"), "");
    folder.write("d/a.csv", "k,v\na,1\n");
    let (missing, flag) = (format!("gone{NAME}"), format!("--{}", NAME.replace('\n', "")));
    for args in [
        &["run", "-f", "v", NAME][..],
        &["run", "-f", "v", "--on-error", "skip", NAME],
        &["run", "-f", "v", "-o", NAME, NAME],
        &["run", "-f", "v", "d"],
        &["count", &missing],
        &["merge", NAME],
        &["count", &flag],
    ] {
        let said = folder.coord(args).stderr;
        assert!(said.contains(r"warning\u{202e}.csv"), "{args:?}: {said}");
        assert!(
            !said.contains(['\x1b', '\u{202e}']) && !said.contains("J\nwarning"),
            "{args:?}: {said:?}"
        );
    }
}
