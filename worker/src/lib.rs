//! Scans byte ranges and returns partial statistics.
