//! The main job, in local mode and over a hosts file.

mod answers;
mod commands;
#[cfg(target_os = "linux")]
mod processes;
mod tuning;

use crate::support::{Done, Folder, Worker};

/// A folder with two workers that serve it.
struct Site {
    folder: Folder,
    _workers: [Worker; 2],
}

/// The default, several local workers, and the two workers of a [`Site`].
const MODES: [&[&str]; 3] = [&[], &["--local", "3"], &["--workers", "hosts.txt"]];

impl Site {
    fn new() -> Self {
        let folder = Folder::new();
        let workers = [(); 2].map(|()| folder.worker(&[]));
        folder.hosts(&[&workers[0].address, &workers[1].address]);
        Self { folder, _workers: workers }
    }

    /// Runs `brc-coord ARGS in.txt` in each mode. All but the default cut `content` into about ten ranges.
    fn in_each_mode(&self, content: impl AsRef<[u8]>, args: &[&str]) -> [Done; 3] {
        let range_size = (content.as_ref().len() / 10 + 1).to_string();
        self.folder.write("in.txt", content);
        MODES.map(|mode| {
            let split = if mode.is_empty() { &[][..] } else { &["--range-size", &range_size] };
            self.folder.coord(&[args, mode, split, &["in.txt"]].concat())
        })
    }

    #[track_caller]
    fn prints(&self, content: impl AsRef<[u8]>, args: &[&str], want: &str) {
        for (done, mode) in self.in_each_mode(content, args).iter().zip(MODES) {
            let got = done.ok();
            assert!(got == want, "{args:?} {mode:?} printed\n{got:.500}\nand not\n{want:.500}");
        }
    }
}
