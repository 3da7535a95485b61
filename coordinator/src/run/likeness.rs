//! Whether a name that no row has was probably meant to be one that rows do have.

/// Longer words are not checked for typos, since the cost of an edit distance grows with the square of the length.
const MOST_LETTERS_TO_EDIT: usize = 64;

/// `status` is like `stauts`, `Status` and `http.status`. But `pid` is not like `uid`, nor `p95` like `p99`.
pub fn is_like(asked: &str, seen: &str) -> bool {
    let seen = &without_colours(seen);
    let indexes = |path: &str| path.matches('[').count();
    if letters(asked) == letters(seen) {
        return true;
    }
    // `a[5]` is plainly another element than `a[0]`.
    if indexes(asked) > 0 && indexes(asked) == indexes(seen) && steps(asked) == steps(seen) {
        return false;
    }
    let mut paths = [steps(asked), steps(seen)];
    paths.sort_by_key(Vec::len);
    let [shorter, longer] = paths;
    // Both end in the same step, and the longer may have others before or between.
    let (mut wanted, mut others) = (shorter.iter().rev(), longer.iter().rev());
    wanted.next().zip(others.next()).is_some_and(|(ours, theirs)| is_near(ours, theirs))
        && wanted.all(|step| others.any(|other| is_near(step, other)))
}

/// Without codes such as `ESC[36m`, which a program wrote for a terminal.
fn without_colours(name: &str) -> String {
    let mut parts = name.split("\x1b[");
    let first = parts.next();
    first
        .into_iter()
        .chain(parts.map(|part| part.split_once('m').map_or(part, |(_, rest)| rest)))
        .collect()
}

/// The names along a path, without its indexes. A colon ends a prefix, such as `grep` puts before a line,
/// and `req={method}` stands for a name within a value of logfmt.
fn steps(path: &str) -> Vec<&str> {
    let is_index =
        |step: &str| step.strip_suffix(']').is_some_and(|digits| digits.parse::<u32>().is_ok());
    path.split(['.', '[', ':', '=']).filter(|step| !step.is_empty() && !is_index(step)).collect()
}

/// `@Status_Code` and `statusCode` both have `statuscode`.
fn letters(name: &str) -> Vec<char> {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether two names differ only in case and marks, or by a slip in one word.
fn is_near(ours: &str, theirs: &str) -> bool {
    let [our_words, their_words] = [ours, theirs].map(words);
    if our_words.len() != their_words.len() {
        return is_slip(&letters(ours), &letters(theirs));
    }
    // Word by word, `request_id` is as far from `request_ip` as `id` is from `ip`.
    let mut differing = our_words.iter().zip(&their_words).filter(|(ours, theirs)| ours != theirs);
    match (differing.next(), differing.next()) {
        (None, _) => true,
        (Some((ours, theirs)), None) => is_slip(ours, theirs),
        (Some(_), Some(_)) => letters(ours) == letters(theirs),
    }
}

/// The words of `status_code`, `status-code` and `statusCode`.
fn words(name: &str) -> Vec<Vec<char>> {
    let name: Vec<char> = name.chars().collect();
    let runs = name.chunk_by(|before, after| {
        before.is_alphanumeric()
            && after.is_alphanumeric()
            && !(before.is_lowercase() && after.is_uppercase())
    });
    runs.map(|run| letters(&String::from_iter(run))).filter(|word| !word.is_empty()).collect()
}

/// The shorter a word, the likelier it is that one edit gives another word, as in `host` and `cost`, or `ms` and `msg`.
fn is_slip(ours: &[char], theirs: &[char]) -> bool {
    let longer = ours.len().max(theirs.len());
    let digits =
        |word: &[char]| String::from_iter(word.iter().filter(|letter| letter.is_numeric()));
    if ours == theirs || longer > MOST_LETTERS_TO_EDIT || digits(ours) != digits(theirs) {
        return ours == theirs;
    }
    let sorted = |word: &[char]| {
        let mut word = word.to_vec();
        word.sort_unstable();
        word
    };
    let starts_alike = ours.first() == theirs.first();
    match strsim::generic_damerau_levenshtein(ours, theirs) {
        // Two letters changed places.
        1 if sorted(ours) == sorted(theirs) => longer >= 3,
        1 if ours.len() != theirs.len() => longer >= if starts_alike { 4 } else { 6 },
        1 => longer >= if starts_alike { 5 } else { 6 },
        2 => longer >= 8 && ours.first_chunk::<2>() == theirs.first_chunk(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::is_like;

    #[test]
    fn slips_are_alike_and_other_words_are_not() {
        let alike = "stauts status, Status status, statusCode status_code, timestamp @timestamp, mgs msg, \
            levl level, errors error, latancy latency, duraitn duration, status http.status, \
            http.status status, stauts http.status, a.c a.b.c, http_status http.status, htpt.code http.code, \
            items.id items[0].id, respnse_time response_time, k app.log:k, K k";
        let others = "pid uid, id ip, ms msg, host cost, host port, port sport, age page, k v, p95 p99, \
            status_4xx status_5xx, request_id request_ip, min_latency max_latency, error status, \
            user user_id, error.code status.code, a[5] a[0], user user.id, bytes_in bytes_out";
        for (pairs, want) in [(alike, true), (others, false)] {
            for (asked, seen) in pairs.split(", ").filter_map(|pair| pair.split_once(' ')) {
                assert_eq!(is_like(asked, seen), want, "{asked} {seen}");
            }
        }
    }
}
