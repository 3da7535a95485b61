//! Looking at data: `describe`, tables on a terminal, and charts.

mod charts;
mod describe;
#[cfg(target_os = "linux")]
mod terminal;
