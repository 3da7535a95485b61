//! Tests of the real binaries, as users run them.

mod access;
mod basics;
mod ends;
#[cfg(target_os = "linux")]
mod examples;
mod fast_paths;
mod faults;
#[cfg(target_os = "linux")]
mod fleet;
mod following;
mod layers;
mod logs;
mod manual;
mod meaning;
mod memory;
mod operations;
mod questions;
mod safety;
mod scale;
mod seeing;
mod sources;
mod stages;
mod statements;
mod states;
mod support;
mod tables;
