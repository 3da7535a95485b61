//! The flags that change the speed and never the answer.

use super::Site;
use crate::support::{Folder, readings};

/// Each kernel, and whether this CPU can run it.
fn kernels() -> [(&'static str, bool); 4] {
    #[cfg(target_arch = "x86_64")]
    let (avx2, avx512) = (
        is_x86_feature_detected!("avx2"),
        is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vbmi2"),
    );
    #[cfg(not(target_arch = "x86_64"))]
    let (avx2, avx512) = (false, false);
    [("avx512", avx512), ("avx2", avx2), ("neon", cfg!(target_arch = "aarch64")), ("scalar", true)]
}

/// What the workers of the last run put under `field` in `stats.json`.
fn reported(folder: &Folder, field: &str) -> Vec<serde_json::Value> {
    let stats = folder.json("stats.json");
    stats["workers"].as_array().unwrap().iter().map(|worker| worker[field].clone()).collect()
}

#[test]
fn each_kernel_gives_the_answer_or_is_refused() {
    let (site, (content, want)) = (Site::new(), readings(5000, 413));
    for (kernel, is_present) in kernels() {
        let args = ["run", "--kernel", kernel, "--stats-json", "stats.json"];
        if is_present {
            site.prints(&content, &["count", "--kernel", kernel], "5000\n");
            site.prints(&content, &args, &want);
            assert_eq!(reported(&site.folder, "kernel"), [kernel; 2]);
        } else {
            for done in site.in_each_mode(&content, &args) {
                done.fails(2, &[kernel, "--kernel auto"]);
            }
        }
    }
}

#[test]
fn the_default_kernel_is_a_vector_one_where_there_is_one() {
    let folder = Folder::new();
    folder.write("in.txt", "a;1.0\n");
    folder.coord(&["run", "--stats-json", "stats.json", "in.txt"]).ok();
    let has_vectors =
        kernels().iter().any(|&(kernel, is_present)| is_present && kernel != "scalar");
    assert_eq!(reported(&folder, "kernel")[0] != "scalar", has_vectors);
}

#[test]
fn a_file_may_end_on_a_page_boundary() {
    let site = Site::new();
    let rows = "sixteen-by;-1.5\n".repeat(2 * rustix::param::page_size() / 16 - 1);
    for last in ["sixteen-by;-1.5\n", "sixteen-by;-1.50", "\nsixteen-by;-1.5"] {
        for io in ["mmap", "read"] {
            let args = ["run", "--io", io, "--stats-json", "stats.json"];
            site.prints(format!("{rows}{last}"), &args, "{sixteen-by=-1.5/-1.5/-1.5}\n");
            assert_eq!(reported(&site.folder, "io"), [io; 2]);
        }
    }
}

#[test]
fn collapse_gives_huge_pages_or_says_why_not() {
    use std::io::Write;

    const HUGE_PAGE: u64 = 2 << 20;
    let folder = Folder::new();
    let mut file = std::fs::File::create(folder.path().join("in.txt")).unwrap();
    // Small writes leave the file on small pages.
    let page = "eight;1\n".repeat(512);
    (0..2 * HUGE_PAGE / 4096).for_each(|_| file.write_all(page.as_bytes()).unwrap());
    drop(file);
    let count = |mode| {
        let args = ["--local", "1", "--huge-pages", mode, "--stats-json", "stats.json", "in.txt"];
        let done = folder.coord(&[&["count"], &args[..]].concat());
        assert_eq!(done.ok(), format!("{}\n", 2 * HUGE_PAGE / 8));
        (reported(&folder, "huge_page_bytes")[0].as_u64().unwrap(), done.stderr)
    };
    assert_eq!(count("off"), (0, String::new()));
    let (huge_bytes, said) = count("collapse");
    assert_eq!(
        huge_bytes < HUGE_PAGE * 3 / 2,
        said.contains("on small pages: "),
        "{huge_bytes} {said}"
    );
}
