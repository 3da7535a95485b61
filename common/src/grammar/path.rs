//! Paths into JSON, such as `a.b[1].c`.

/// A path may have so many steps.
pub const MAX_STEPS: usize = 100;

/// Where each step of a path ends: before a dot, before an index, and at the end.
pub fn step_ends(path: &str) -> Vec<usize> {
    let starts_step = |&at: &usize| match path.as_bytes()[at] {
        b'.' => true,
        b'[' => path[at..].find(']').and_then(|end| index(&path[at..=at + end])).is_some(),
        _ => false,
    };
    (1..path.len()).filter(starts_step).take(MAX_STEPS).chain([path.len()]).collect()
}

/// The number in a step such as `[1]`.
pub fn index(step: &str) -> Option<u32> {
    let digits = step.strip_prefix('[')?.strip_suffix(']')?;
    digits.parse().ok().filter(|index: &u32| index.to_string() == digits)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_dots_and_indexes_end_steps() {
        assert_eq!(super::step_ends("a.b[1].c"), [1, 3, 6, 8]);
        assert_eq!(super::step_ends(".a[x][01]"), [9]);
    }
}
