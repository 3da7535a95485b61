//! Cuts the input, schedules the workers, and merges and prints their results.
