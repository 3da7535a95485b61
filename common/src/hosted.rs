//! The names of files that lie on other hosts, as with `--each-host`.
//!
//! Such a name is a path whose first part is the host and a NUL: `web1\0/var/log/app.log`, or
//! `web1\0./app.log` for a relative one. So it has a parent and an extension like any other path, and no
//! system call can take it for a local file.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

/// The name of `path` on a host. `None` stands for this one.
pub fn join(host: Option<&str>, path: &Path) -> PathBuf {
    let Some(host) = host else { return path.into() };
    let mark: &[u8] = if path.is_absolute() { b"\0" } else { b"\0./" };
    OsString::from_vec([host.as_bytes(), mark, path.as_os_str().as_bytes()].concat()).into()
}

/// The host, and the path there.
pub fn split(name: &Path) -> (Option<&str>, &Path) {
    let bytes = name.as_os_str().as_bytes();
    let Some(nul) = bytes.iter().position(|&byte| byte == 0) else { return (None, name) };
    let path = match &bytes[nul + 1..] {
        b"" => b"/",
        rest => rest.strip_prefix(b"./").unwrap_or(rest),
    };
    (Some(str::from_utf8(&bytes[..nul]).unwrap_or_default()), OsStr::from_bytes(path).as_ref())
}

pub fn host(name: &Path) -> Option<&str> {
    split(name).0
}

pub fn path(name: &Path) -> &Path {
    split(name).1
}

/// As a user reads and types it: `web1:/var/log/app.log`.
pub fn spelled(name: &Path) -> OsString {
    let (host, path) = split(name);
    let mut text = OsString::from(host.map(|host| format!("{host}:")).unwrap_or_default());
    text.push(path);
    text
}

/// A name that means the same in a later run. One on another host always starts from its worker's folder.
pub fn absolute(name: &Path) -> PathBuf {
    let local = host(name).is_none().then(|| std::path::absolute(name).ok());
    local.flatten().unwrap_or_else(|| name.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_back_its_host_and_its_path() {
        for text in ["/var/log/a.log", "a.log", "./a.log", "../a:b", "/a"] {
            let name = join(Some("web1"), text.as_ref());
            assert_eq!((host(&name), path(&name).as_os_str()), (Some("web1"), text.as_ref()));
            assert_eq!(spelled(&name), *format!("web1:{text}"));
        }
        let parent = |text: &str| path(join(Some("a"), text.as_ref()).parent().unwrap()).to_owned();
        assert_eq!([parent("/x"), parent("x")], ["/", "."].map(PathBuf::from));
        assert_ne!(join(Some("a"), "/x".as_ref()), join(Some("a"), "x".as_ref()));
    }
}
