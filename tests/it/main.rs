//! Tests of the real binaries, as users run them.

mod access;
mod basics;
mod faults;
mod operations;
mod scale;
mod support;
mod tables;
