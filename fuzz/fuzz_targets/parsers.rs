//! The reference readers of records and numbers agree with the `csv` and `bigdecimal` crates,
//! every time that is read is a real one, and the kernels read numbers and times as the references do.

#![no_main]

use std::sync::LazyLock;

use bigdecimal::BigDecimal;
use brc_common::plan::{Expr, Function, Plan};
use brc_common::text::{trim_blanks, without_cr};
use brc_common::time::{TimeFormat, TimeUnit, calendar};
use brc_common::{Dialect, Layout, NumberError, NumberFormat, Separator};
use brc_engine::format::{Kind, Next, Record, read_record};
use brc_engine::harness::{Case, Fenced, check_kernels};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

static TIME_FORMATS: LazyLock<[TimeFormat; 4]> = LazyLock::new(|| {
    ["iso", "epoch", "%d/%m/%Y %H:%M%z", "%a %b %e %I:%M:%S%.f %p %y"]
        .map(|text| text.parse().unwrap())
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [choice, cut, data @ ..] = input else { return };
    let dialect = dialect(*choice);
    assert_eq!(dialect.check(), Ok(()));
    check_cell_kernels(&dialect.numbers, *cut, data);
    let (mut record, mut rest) = (Record::default(), data);
    loop {
        let early =
            read_record(&mut record, &dialect, &rest[..rest.len().min((*cut).into())], false);
        let next = read_record(&mut record, &dialect, rest, true);
        assert!(early == next || early == Next::Incomplete, "a cut made {early:?} of {next:?}");
        let Next::Record { length, kind } = next else {
            return assert!(rest.is_empty() || rest.len() > dialect.max_record_size);
        };
        assert!((1..=dialect.max_record_size + 1).contains(&length));
        if kind == Kind::Fields {
            check_fields(&dialect, &rest[..length], &record);
            record.fields().for_each(|field| check_number(&dialect.numbers, field));
            record.fields().for_each(check_time);
        }
        rest = &rest[length..];
    }
});

fn dialect(choice: u8) -> Dialect {
    let bit = |bit: u8| choice >> bit & 1 == 1;
    let mut dialect = Dialect {
        separator: if bit(0) && bit(1) { Separator::Whitespace } else { Separator::Byte(b';') },
        line_end: if bit(2) { b'\r' } else { b'\n' },
        quote: (!bit(0)).then_some(b'"'),
        comment: bit(3).then_some(b'#'),
        max_record_size: if bit(4) { 20 } else { 1 << 20 },
        ..Dialect::default()
    };
    dialect.numbers.decimal_comma = bit(5);
    if bit(6) {
        dialect.numbers.thousands = if bit(5) { b".".into() } else { b",".into() };
    }
    if bit(7) {
        dialect.numbers.strip = vec![b"$".into(), "€".into()];
    }
    dialect
}

fn check_fields(dialect: &Dialect, text: &[u8], record: &Record) {
    let Separator::Byte(separator) = dialect.separator else { return };
    let text = without_cr(text.strip_suffix(&[dialect.line_end]).unwrap_or(text));
    // The `csv` crate drops one mark at its start. For us, that is the sniffer's job.
    let marked = [BYTE_ORDER_MARK, text].concat();
    let theirs = csv::ReaderBuilder::new()
        .has_headers(false)
        .buffer_capacity(256)
        .delimiter(separator)
        .quoting(dialect.quote.is_some())
        .terminator(csv::Terminator::Any(dialect.line_end))
        .from_reader(marked.as_slice())
        .into_byte_records();
    let theirs: Vec<csv::ByteRecord> = theirs.map(Result::unwrap).collect();
    assert_eq!(theirs, [record.fields().collect::<csv::ByteRecord>()]);
}

fn check_number(format: &NumberFormat, text: &[u8]) {
    let plain: String = String::from_utf8_lossy(trim_blanks(text)).into();
    match format.parse(text) {
        Ok(Some(ours)) => {
            let plain = in_plain_spelling(format, &plain);
            assert!(plain.parse::<f64>().is_ok(), "{plain:?} is not a number");
            assert_eq!(
                ours.to_string().parse::<BigDecimal>().unwrap(),
                plain.parse::<BigDecimal>().unwrap()
            );
        }
        Err(NumberError::Malformed) if !format.decimal_comma => {
            assert!(!plain.parse().is_ok_and(f64::is_finite), "{plain:?} is a number");
        }
        _ => {}
    }
}

fn in_plain_spelling(format: &NumberFormat, text: &str) -> String {
    let marks = format.strip.iter().chain([&format.thousands]);
    let bare = marks.fold(text.replace([' ', '\t'], ""), |text, mark| {
        text.replace(str::from_utf8(mark).unwrap(), "")
    });
    bare.replace(format.decimal_mark() as char, ".")
}

fn check_time(text: &[u8]) {
    for second in TIME_FORMATS.iter().flat_map(|format| format.read(text, TimeUnit::Minute)) {
        assert!(calendar::SECONDS.contains(&second));
        jiff::civil::DateTime::strptime("%Y-%m-%dT%H:%M", TimeUnit::Minute.bucket_of(second).1)
            .unwrap();
    }
}

/// Each line is a cell in a group of its own, and is read as a number or as a time.
fn check_cell_kernels(numbers: &NumberFormat, choice: u8, data: &[u8]) {
    let dialect = Dialect { numbers: numbers.clone(), quote: None, ..Dialect::default() };
    let mut case = Case::pair(Layout::pair(dialect), &[Function::Sum, Function::Max]);
    if let Some(format) = TIME_FORMATS.get(usize::from(choice % 8)) {
        let keys = vec![
            Expr::Cell(0),
            Expr::apply("strftime", [Expr::Time(1, format.clone()), Expr::text("%Y-%m-%dT%H:%M")]),
        ];
        case.plan = Plan { columns: case.plan.columns.clone(), keys, ..Plan::default() }.into();
    }
    let row =
        |(number, cell): (usize, &[u8])| [format!("{number};").as_bytes(), cell, b"\n"].concat();
    let rows: Vec<u8> =
        data.split(|&byte| byte == b'\n').take(16).enumerate().flat_map(row).collect();
    check_kernels(&case, Fenced::new(&rows, true).bytes(), 1 << 20 | 1);
}
