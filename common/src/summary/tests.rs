use num_bigint::BigInt;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;
use crate::{Groups, KeyHasher};

const SCALE: u32 = 22;

/// The count, the sum and extremes, the sum of squares, and every value in ascending order.
type Shown = (u64, Option<Wide>, Option<Decimal>, Vec<Decimal>);

fn show(summary: &Summary) -> Shown {
    let values = (0..summary.counted()).map(|rank| summary.neighbours(rank).unwrap().0);
    (summary.count(), summary.finish(), summary.squares(), values.collect())
}

fn summarize(values: &[(i128, u32)], extras: Extras) -> Summary {
    let mut summary = Summary::default();
    values
        .iter()
        .for_each(|&(mantissa, scale)| summary.add(&Decimal::new(mantissa, scale), extras));
    summary
}

fn merged(first: &Summary, second: &Summary) -> Summary {
    let mut both = first.clone();
    both.merge(second);
    both
}

fn three_digits(mantissa: &BigInt) -> BigInt {
    let unit =
        BigInt::from(10).pow(mantissa.magnitude().to_string().len().saturating_sub(3) as u32);
    let half = BigInt::from_biguint(mantissa.sign(), unit.magnitude() / 2u32);
    (mantissa + half) / &unit * unit
}

fn by_big_integers(values: &[(i128, u32)], precision: Precision) -> Shown {
    let at_one_scale =
        |&(mantissa, scale): &(i128, u32)| BigInt::from(10).pow(SCALE - scale) * mantissa;
    let mut values: Vec<BigInt> = values.iter().map(at_one_scale).collect();
    values.sort();
    let exact = |mantissa: &BigInt| Decimal::from_big(mantissa.clone(), SCALE);
    let (min, max) = (exact(&values[0]), exact(&values[values.len() - 1]));
    let squares = Decimal::from_big(values.iter().map(|value| value * value).sum(), 2 * SCALE);
    let counted = values.iter().map(|value| match precision {
        Precision::Exact => exact(value),
        Precision::ThreeDigits => exact(&three_digits(value)),
    });
    let wide = Wide { sum: exact(&values.iter().sum()), min, max };
    (values.len() as u64, Some(wide), Some(squares), counted.collect())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn merges_commute_associate_survive_travel_and_equal_big_integer_arithmetic(
        values in prop::collection::vec(
            (
                prop_oneof![-3i128..3, -9999i128..9999, any::<i64>().prop_map(i128::from), Just(i64::MIN.into()), any::<i128>()],
                prop_oneof![0..2u32, 0..SCALE],
            ),
            1..30,
        ),
        cuts: [Index; 2],
        precision in select(vec![Precision::Exact, Precision::ThreeDigits]),
    ) {
        let (first, rest) = values.split_at(cuts[0].index(values.len()));
        let (second, third) = rest.split_at(cuts[1].index(rest.len()));
        let extras = Extras { squares: true, counts: Some(precision) };
        let [a, b, c] = [first, second, third].map(|part| summarize(part, extras));
        let want = by_big_integers(&values, precision);
        prop_assert_eq!(&show(&summarize(&values, extras)), &want);
        for [x, y, z] in [[&a, &b, &c], [&c, &b, &a], [&b, &c, &a]] {
            prop_assert_eq!(&show(&merged(&merged(x, y), z)), &want);
            prop_assert_eq!(&show(&merged(x, &merged(y, z))), &want);
        }

        let [mut sender, mut receiver] = [1, 2].map(|seed| Groups::new(KeyHasher::new(seed), 1));
        for part in [&a, &b, &c] {
            let id = sender.id(b"k");
            sender.add_rows(id, part.count())[0].merge(part);
            for partial in sender.drain() {
                prop_assert_eq!(partial.check(1), Ok(()));
                receiver.merge(&partial);
            }
        }
        prop_assert_eq!(&show(&receiver.summaries(0)[0]), &want);
    }
}
