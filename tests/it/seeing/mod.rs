//! Looking at data: `describe`, tables on a terminal, charts, and the typed values behind them.

mod charts;
mod describe;
#[cfg(target_os = "linux")]
mod terminal;
mod values;
