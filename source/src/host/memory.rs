//! How much memory this process may use.

use std::fs::read_to_string;
use std::path::Path;

/// Most of what the machine, or this process's cgroup, allows. The rest is for buffers and growth.
pub fn default_limit() -> u64 {
    let machine = read_to_string("/proc/meminfo").ok().and_then(|text| {
        let kibibytes: u64 = text
            .lines()
            .find_map(|line| line.strip_prefix("MemTotal:"))?
            .split_whitespace()
            .next()?
            .parse()
            .ok()?;
        Some(kibibytes << 10)
    });
    // Code, stacks and the allocator take addresses that they never touch.
    let address_space =
        address_space().map(|bytes| (bytes.saturating_sub(256 << 20) / 2).max(16 << 20));
    let membership = read_to_string("/proc/self/cgroup").unwrap_or_default();
    let allowed = [machine, address_space, cgroup_limit(&membership, Path::new("/sys/fs/cgroup"))];
    allowed.into_iter().flatten().min().map_or(u64::MAX, |bytes| bytes / 5 * 3)
}

/// That of `ulimit -v`.
pub fn address_space() -> Option<u64> {
    rustix::process::getrlimit(rustix::process::Resource::As).current
}

/// The tightest limit on the process's cgroup or an ancestor, for either cgroup version.
fn cgroup_limit(membership: &str, mount: &Path) -> Option<u64> {
    let files = membership.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (folder, name) = match controllers {
            "" => ("", "memory.max"),
            _ if controllers.split(',').any(|name| name == "memory") => {
                ("memory", "memory.limit_in_bytes")
            }
            _ => return None,
        };
        Some(
            Path::new(group)
                .ancestors()
                .map(move |group| mount.join(folder).join(group).join(name)),
        )
    });
    files.flatten().filter_map(|file| read_to_string(file).ok()?.trim().parse().ok()).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_cgroup_limit_wins() {
        let mount = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("a/b/memory.max", "max"),
            ("a/memory.max", "900"),
            ("memory/memory.limit_in_bytes", "70"),
        ] {
            let path = mount.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, format!("{limit}\n")).unwrap();
        }
        assert_eq!(cgroup_limit("0::/a/b\n", mount.path()), Some(900));
        assert_eq!(
            cgroup_limit("3:cpu:/a\n4:memory:/hidden/by/the/container\n", mount.path()),
            Some(70)
        );
        assert_eq!(cgroup_limit("0::/\n", mount.path()), None);
    }
}
