//! Made-up place names, about as long as those of the One Billion Row Challenge.

use std::collections::{HashSet, TryReserveError};

use super::keys::Keys;
use super::random::{GOLDEN_STEP, Random, mix, scale};

const CONSONANTS: &[&str] = &[
    "b", "c", "d", "f", "g", "h", "j", "k", "l", "l", "m", "m", "n", "n", "p", "r", "r", "s", "s",
    "t", "t", "v", "w", "y", "z", "br", "ch", "dr", "gl", "kh", "sh", "st", "th", "tr",
];
const VOWELS: &[&str] =
    &["a", "a", "a", "e", "e", "e", "i", "i", "o", "o", "o", "u", "u", "ai", "ia", "ou"];
/// Precomposed, so names are in NFC; each is two bytes in either case.
const ACCENTED_VOWELS: &[&str] = &["á", "ã", "å", "é", "è", "í", "ó", "ö", "ø", "ü", "ū"];
const VOWELS_PER_ACCENT: usize = 60;
const LONGEST_WORD: usize = 11;

/// Lengths in bytes, each with the share of names (in thousandths) that are no longer.
#[rustfmt::skip]
const LENGTHS: &[(usize, usize)] = &[
    (3, 10), (4, 85), (5, 205), (6, 390), (7, 550), (8, 685), (9, 785), (10, 855), (11, 900), (12, 935), (13, 955),
    (14, 970), (15, 983), (16, 990), (18, 994), (21, 997), (26, 1000),
];
/// After this many duplicates in a row, move on to longer names. Short ones run out with millions of keys.
const TRIES_PER_LENGTH: usize = 16;

/// Names and means take no seed, so that files made with different seeds share their keys.
pub fn make_up(count: usize) -> Result<Keys, TryReserveError> {
    let mut keys = Keys::default();
    let mut fingerprints = HashSet::new();
    keys.list.try_reserve_exact(count)?;
    fingerprints.try_reserve(count)?;

    let mut random = Random::at(GOLDEN_STEP, 0);
    let mut name = String::new();
    let mut shortest = 0;
    for number in 1..=count as u64 {
        // Even steps rather than draws, so that a few hundred names already have the intended lengths.
        let rank = scale(number.wrapping_mul(GOLDEN_STEP), 1000);
        let length = LENGTHS[LENGTHS.partition_point(|&(_, share)| share <= rank)].0;
        for tries in 1.. {
            spell_name(&mut name, length.max(shortest), &mut random);
            if fingerprints.insert(fingerprint(&name)) {
                break;
            }
            if tries % TRIES_PER_LENGTH == 0 {
                shortest = name.len() + 1;
            }
        }
        keys.text.try_reserve(name.len() + 1)?;
        // From -10 to 30 degrees, and more often warm than cold.
        keys.push(&name, random.below(401).max(random.below(401)) as i16 - 100);
    }
    Ok(keys)
}

/// A hash for finding duplicate names, ignoring case. A collision only costs another try.
fn fingerprint(name: &str) -> u64 {
    name.chars().flat_map(char::to_lowercase).fold(0, |hash, letter| mix(hash ^ u64::from(letter)))
}

fn spell_name(name: &mut String, length: usize, random: &mut Random) {
    name.clear();
    while length - name.len() > LONGEST_WORD {
        push_word(name, 3 + random.below(LONGEST_WORD - 5), random);
        name.push(random.pick(&[' ', ' ', ' ', '-']));
    }
    push_word(name, length - name.len(), random);
}

/// Appends exactly `length` bytes of consonant-vowel syllables, with a capital.
fn push_word(name: &mut String, length: usize, random: &mut Random) {
    let (start, end) = (name.len(), name.len() + length);
    let mut vowel_next = random.below(5) == 0;
    while name.len() < end {
        let sound = match vowel_next {
            true if random.below(VOWELS_PER_ACCENT) == 0 => random.pick(ACCENTED_VOWELS),
            true => random.pick(VOWELS),
            false => random.pick(CONSONANTS),
        };
        if name.len() + sound.len() > end {
            continue;
        }
        let mut letters = sound.chars();
        if name.len() == start {
            name.extend(letters.next().into_iter().flat_map(char::to_uppercase));
        }
        name.extend(letters);
        vowel_next = !vowel_next;
    }
}
