//! `--help`, shell completions and man pages.

use std::process::Command;

use crate::support::{Done, Folder};

/// Each command's man page, and its help in a terminal of 80 columns.
fn helps(folder: &Folder) -> Vec<(String, String)> {
    let help = |mut command: Command| {
        Done::from(command.env("COLUMNS", "80").output().unwrap()).ok().to_owned()
    };
    let overview = help(folder.coord_command(&["--help"]));
    let listed = overview.lines().skip_while(|&line| line != "Commands:").skip(1);
    let mut helps: Vec<_> = listed
        .take_while(|line| !line.starts_with("  help "))
        .filter(|line| !line.starts_with("   "))
        .map(|line| line.split_whitespace().next().unwrap())
        .map(|name| (format!("brc-coord-{name}"), help(folder.coord_command(&[name, "--help"]))))
        .collect();
    assert_eq!(helps[0].0, "brc-coord-run");
    helps.push(("brc-worker".into(), help(folder.worker_command(&["--help"]))));
    helps.push(("brc-coord".into(), overview));
    helps
}

/// The long flags that a help text lists, without their dashes.
fn flags(help: &str) -> impl Iterator<Item = &str> {
    help.lines().filter_map(|line| line.get(6..)?.strip_prefix("--")?.split([' ', '[']).next())
}

fn examples(help: &str) -> impl Iterator<Item = &str> {
    let after_flags = help.lines().skip_while(|line| !line.starts_with("Example"));
    after_flags.filter_map(|line| line.strip_prefix("  ")).filter(|line| line.starts_with("brc-"))
}

#[test]
fn every_help_fits_80_columns_and_has_examples_that_parse() {
    let folder = Folder::new();
    for (page, help) in helps(&folder) {
        assert_eq!(help.lines().find(|line| line.chars().count() > 80), None, "{page}");
        assert_ne!(examples(&help).count(), 0, "{page}");
        for example in examples(&help).filter(|example| !example.contains(" help ")) {
            let words = example.split(' ').take_while(|word| !matches!(*word, "|" | ">"));
            // The arguments before `--help` are checked, and nothing runs.
            let args: Vec<&str> = words.skip(1).chain(["--help"]).collect();
            let mut command = if example.starts_with("brc-worker") {
                folder.worker_command(&args)
            } else {
                folder.coord_command(&args)
            };
            assert!(Done::from(command.output().unwrap()).ok().contains("Usage:"), "{example}");
        }
    }
}

#[test]
fn every_command_has_a_man_page_with_its_flags_and_examples() {
    let folder = Folder::new();
    assert_eq!(folder.coord(&["man", "--out", "man/man1"]).ok(), "");
    let helps = helps(&folder);
    assert_eq!(folder.path().join("man/man1").read_dir().unwrap().count(), helps.len());
    for (page, help) in helps {
        let roff = folder.read(&format!("man/man1/{page}.1"));
        assert_eq!(folder.coord(&["man", &page]).ok(), roff);
        let text = roff.replace(r"\-", "-").replace(r"\*(Aq", "'");
        assert!(text.contains(&format!(".TH {} 1", page.to_uppercase())), "{text}");
        assert!(flags(&help).all(|flag| text.contains(&format!("--{flag}"))), "{text}");
        let (_, unfilled) = text.split_once(".SH EXAMPLE").unwrap();
        assert!(
            examples(&help).all(|example| unfilled.lines().any(|line| line == example)),
            "{text}"
        );
    }
    folder.coord(&["man", "nothing"]).fails(2, &["\"nothing\"", "brc-coord-run", "brc-worker"]);
    folder.coord(&["man", "--out", "man/man1/brc-coord.1"]).fails(3, &["brc-coord.1"]);
}

#[test]
fn every_shell_is_told_every_flag() {
    let folder = Folder::new();
    let helps = helps(&folder);
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        for program in ["brc-coord", "brc-worker"] {
            let done = folder.coord(&["completions", shell, program]);
            let helps = helps.iter().filter(|(page, _)| page.starts_with(program));
            let mut flags = helps.flat_map(|(_, help)| flags(help));
            let dashes = if shell == "fish" { "-l " } else { "--" };
            let unknown = flags.find(|flag| !done.ok().contains(&format!("{dashes}{flag}")));
            assert_eq!(unknown, None, "{shell} {program}");
        }
    }
    folder.coord(&["completions", "dos"]).fails(2, &["bash"]);
}

#[cfg(target_os = "linux")]
#[test]
fn bash_completes_commands_flags_and_values() {
    let folder = Folder::new();
    for (line, want) in [
        ("brc-coord gen", "generate"),
        ("brc-coord run --rej", "--rejects"),
        ("brc-coord run --format js", "json jsonl"),
        ("brc-worker --numa", "--numa-node"),
    ] {
        let program = line.split(' ').next().unwrap();
        folder.write("script", folder.coord(&["completions", "bash", program]).ok());
        let press_tab = format!(
            r#"source ./script; COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            read -r _ registered < <(complete -p {program} | grep -o -- '-F [^ ]*')
            $registered {program} "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}""#
        );
        let bash =
            Command::new("bash").args(["-c", &press_tab]).current_dir(folder.path()).output();
        assert_eq!(Done::from(bash.unwrap()).ok().trim(), want);
    }
}
