//! Picks the templates by which a log of a known format is read, from its first lines.

use std::cmp::Reverse;

use brc_common::grammar::Template;
use brc_common::grammar::presets::Versions;

use crate::format::line;

/// How one of the first lines fits a format.
struct Vote {
    variant: usize,
    /// The longest version that the line fits.
    version: usize,
    has_more: bool,
}

/// The templates that a line may fit, in the order in which they are tried. `variants` has the versions of each
/// variant of the format, such as the access log with a virtual host and that without.
///
/// Versions shorter than most lines are left out: such a line was cut short, perhaps within its
/// last number. Older versions allow extra fields only if the first lines have some, as extra
/// fields may mean that the others have shifted.
pub fn choose(variants: &[Versions], lines: &[&[u8]]) -> Vec<Template> {
    let newest = variants[0].len() - 1;
    let vote = |line: &&[u8]| {
        (0..=newest).rev().find_map(|version| {
            let fit = line::fit(variants.iter().map(|versions| &versions[version]), line).ok()?;
            Some(Vote { variant: fit.template, version, has_more: !fit.more.is_empty() })
        })
    };
    let votes: Vec<Vote> = lines.iter().filter_map(vote).collect();
    let count = |holds: &dyn Fn(&Vote) -> bool| votes.iter().filter(|vote| holds(vote)).count();
    let is_usual = |&version: &usize| 4 * count(&|vote| vote.version >= version) > 3 * votes.len();
    let shortest = (0..=newest).take_while(is_usual).last().unwrap_or(0);
    let allows_more = |version: usize| {
        version == newest || count(&|vote| vote.version == version && vote.has_more) > 0
    };

    // The likeliest comes first, unless it would take a longer version's fields for further ones.
    let mut versions = Vec::from_iter(shortest..=newest);
    if (shortest..newest).any(allows_more) {
        versions.reverse();
    }
    let mut by_votes = Vec::from_iter(0..variants.len());
    by_votes.sort_by_key(|&variant| Reverse(count(&|vote| vote.variant == variant)));
    let template = |variant: usize, version: usize| Template {
        allows_more: allows_more(version),
        ..variants[variant][version].clone()
    };
    let of_variant = |variant| versions.iter().map(move |&version| template(variant, version));
    by_votes.into_iter().flat_map(of_variant).collect()
}
