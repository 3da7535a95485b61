use bigdecimal::BigDecimal;
use brc_common::plan::Function;
use brc_common::text::looks::has_leading_zero;
use brc_common::{Dialect, Layout, MINUS_SIGN, NumberFormat, Value};
use bstr::ByteSlice;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::uniform::Uniform;
use crate::batch::{Cells, Numbers, ROWS, RowSet, Texts};
use crate::harness::{Case, Fenced, check_kernels, number, scan};
use crate::simd::Kernel;

fn case(numbers: NumberFormat) -> Case {
    let functions = [Function::Sum, Function::Min, Function::Max, Function::Variance];
    Case::pair(Layout::pair(Dialect { numbers, ..Dialect::default() }), &functions)
}

fn formats() -> [NumberFormat; 3] {
    let marks = vec!["$".into(), "€".into()];
    [
        NumberFormat::default(),
        NumberFormat { thousands: ",".into(), strip: marks.clone(), ..NumberFormat::default() },
        NumberFormat {
            decimal_comma: true,
            thousands: "\u{a0}".into(),
            strip: marks,
            ..NumberFormat::default()
        },
    ]
}

/// The last cell ends the text.
fn rows(cells: &[Vec<u8>]) -> Vec<u8> {
    cells.iter().flat_map(|cell| [b"k;", &cell[..], b"\n"].concat()).collect()
}

fn by_big_decimal(cell: &[u8], format: &NumberFormat) -> BigDecimal {
    let cell = cell.replace(MINUS_SIGN, "-");
    let kept = cell.iter().filter(|&&byte| {
        byte == format.decimal_mark() || byte.is_ascii_digit() || b"+-eE".contains(&byte)
    });
    kept.map(|&byte| if byte == b',' { '.' } else { char::from(byte) })
        .collect::<String>()
        .parse()
        .unwrap()
}

#[test]
fn every_ordinary_spelling_is_exact_and_stays_on_the_kernel() {
    let random = &mut SmallRng::seed_from_u64(1);
    for (format, longest) in formats().into_iter().flat_map(|format| {
        [1, 7, 8, 16, 17, 18, 19, 20, 24, 33, 38, 39].map(|longest| (format.clone(), longest))
    }) {
        for style in [0, 0x80, 0x0b, 0x0f, random.random()] {
            let cells: Vec<_> = (0..random.random_range(2..400))
                .map(|_| number(random, &format, style, longest))
                .collect();
            let values: Vec<_> = cells.iter().map(|cell| by_big_decimal(cell, &format)).collect();
            let sum: BigDecimal = values.iter().sum();
            let spread = values.iter().map(|value| value * value).sum::<BigDecimal>()
                * BigDecimal::from(values.len() as u64)
                - &sum * &sum;
            let want = [&sum, values.iter().min().unwrap(), values.iter().max().unwrap(), &spread];
            for kernel in Kernel::available().filter(|kernel| !matches!(kernel, Kernel::Scalar)) {
                let (found, tally) = scan(
                    &case(format.clone()),
                    kernel,
                    Fenced::new(&rows(&cells), true).bytes(),
                    usize::MAX,
                );
                let exact = |value: &Option<Value>| match value {
                    Some(Value::Exact(number) | Value::Ratio(number, _)) => {
                        number.to_string().parse::<BigDecimal>().unwrap()
                    }
                    other => panic!("{other:?}"),
                };
                assert!(
                    found.groups[&b"k"[..]].1.iter().map(exact).eq(want.map(Clone::clone)),
                    "{longest} digits, style {style}, {format:?}"
                );
                let too_long = cells.iter().filter(|cell| longest > 38 || cell.len() > 64).count();
                assert!(
                    tally.reference_rows <= too_long as u64,
                    "{longest} digits, style {style}, {format:?}"
                );
            }
        }
    }
}

#[test]
fn near_misses_are_refused_as_the_reference_refuses_them() {
    let random = &mut SmallRng::seed_from_u64(2);
    let pieces = [
        "-", "+", ".", ",", "e", "E-", " ", "$", "€", "\u{a0}", "0", "1", "000", "123", "400",
        "401", "99999999", "/", ":",
    ];
    for format in formats() {
        let mut cell = |row: u32| {
            let mut cell =
                if row.is_multiple_of(2) { number(random, &format, 0x0f, 7) } else { Vec::new() };
            for _ in 0..random.random_range(0..if cell.is_empty() { 7 } else { 2 }) {
                let at = if row.is_multiple_of(2) {
                    random.random_range(0..=cell.len())
                } else {
                    cell.len()
                };
                cell.splice(at..at, pieces[random.random_range(0..pieces.len())].bytes());
            }
            // Each has a group of its own, so that no error can hide another.
            [format!("{row};").into_bytes(), cell, b"\n".into()].concat()
        };
        let data: Vec<u8> = (0..8000).flat_map(&mut cell).collect();
        check_kernels(
            &Case::pair(case(format).layout.as_ref().clone(), &[Function::Sum]),
            &data,
            usize::MAX,
        );
    }
}

#[test]
fn a_bad_row_costs_only_that_row() {
    let cells: Vec<Vec<u8>> = (0..5000)
        .map(|row| if row % 100 == 7 { "oops".into() } else { format!("{row}.25").into() })
        .collect();
    let (_, tally) =
        scan(&case(NumberFormat::default()), Kernel::fastest(), &rows(&cells), usize::MAX);
    assert_eq!((tally.bad_rows, tally.reference_rows), (50, 50));
}

/// A number of so many digits, as a program that keeps to one shape writes it. Some are all nines.
fn uniform_cell(
    random: &mut SmallRng,
    format: &NumberFormat,
    digits: [usize; 2],
    is_padded: bool,
) -> Vec<u8> {
    let (least, mut cell) = (if random.random_ratio(1, 8) { b'9' } else { b'0' }, Vec::new());
    let leads = if is_padded { &["", "-", "+", " ", "  -"][..] } else { &["", "-"] };
    cell.extend(match format.strip.first().filter(|_| random.random()) {
        Some(unit) => unit,
        None => leads[random.random_range(0..leads.len())].as_bytes(),
    });
    let whole = random.random_range(1..=digits[0]);
    for left in (0..whole).rev() {
        let is_leading = whole > 1 && left + 1 == whole;
        cell.push(random.random_range(least.max(b'0' + u8::from(is_leading))..=b'9'));
        cell.extend(format.thousands.iter().filter(|_| left > 0 && left % 3 == 0));
    }
    cell.extend((digits[1] > 0).then_some(format.decimal_mark()));
    cell.extend((0..digits[1]).map(|_| random.random_range(least..=b'9')));
    cell
}

#[test]
fn uniform_numbers_are_all_taken_and_their_near_misses_never_misread() {
    let random = &mut SmallRng::seed_from_u64(3);
    let [plain, money, _] = formats();
    let german = NumberFormat { decimal_comma: true, thousands: ".".into(), ..plain.clone() };
    let sizes = [[1, 0], [7, 0], [8, 0], [16, 0], [2, 1], [5, 2], [1, 6], [1, 7], [9, 6], [1, 14]];
    for (format, is_padded) in [(&plain, false), (&plain, true), (&money, true), (&german, false)] {
        for (digits, kernel) in
            sizes.into_iter().flat_map(|size| Kernel::available().map(move |own| (size, own)))
        {
            let (mut texts, mut numbers) = (Texts::default(), Numbers::default());
            for row in 0..ROWS {
                let cells =
                    std::iter::repeat_with(|| uniform_cell(random, format, digits, is_padded));
                texts.set(row, &{ cells }.find(|cell| cell.len() <= 16).unwrap());
            }
            let (all, intact) = (RowSet::before(ROWS), RowSet::before(64));
            let mut uniform = Uniform::like(format, texts.cells(), all).unwrap();
            for row in all.without(intact) {
                let mut cell = texts.cells().get(row).to_vec();
                let (at, byte) = (random.random_range(0..cell.len()), b"-+ $.,0/:9\xb0"[row % 11]);
                match random.random_range(0..4) {
                    0 => cell[at] = byte,
                    1 => cell.insert(at, byte),
                    2 => _ = cell.remove(at),
                    _ => _ = cell.drain(..=at),
                }
                texts.set(row, &cell);
            }
            let fits_word = all.filter(|row| texts.cells().length(row) <= 8);
            let mut words = texts.spans.clone();
            all.without(fits_word).each(|row| words.set(row, 0, 0));
            for (spans, rows) in [(&texts.spans, all), (&words, fits_word)] {
                let cells = Cells { spans, ..texts.cells() };
                let Some(taken) = uniform.read(kernel, cells, rows, &mut numbers) else { continue };
                assert_eq!(taken.and(intact), rows.and(intact), "{digits:?}, {format:?}");
                for row in taken {
                    assert_eq!(Ok(numbers.any(row)), format.parse(cells.get(row)), "{format:?}");
                    assert!(!has_leading_zero(cells.get(row)));
                }
            }
        }
    }
}
