//! Spread, percentiles, filters and time buckets.

use std::fmt::Write;

use bigdecimal::{BigDecimal, RoundingMode};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::support::{self, Folder};

/// Words, and then a `--where` for each part after a `|`.
fn arguments(text: &str) -> Vec<&str> {
    let mut parts = text.split('|');
    let words = parts.next().unwrap().split_whitespace();
    words.chain(parts.flat_map(|condition| ["--where", condition])).collect()
}

#[track_caller]
fn prints(content: impl AsRef<[u8]>, args: &str, want: &str) {
    support::prints(content, &arguments(args), want);
}

#[track_caller]
fn refuses(content: impl AsRef<[u8]>, args: &str, code: i32, needles: &[&str]) {
    support::refuses(content, &arguments(args), code, needles);
}

#[test]
fn spread_is_exact_at_any_size_and_needs_two_values() {
    let content = "k,v\na,1000000000.1\na,1000000000.2\na,1000000000.3\nb,5\nc,1\nc,2\nd,7\nd,7\ne,1e30\ne,3e30\n";
    let zeros = |count| "0".repeat(count);
    let want = format!(
        "k,v_var,v_stddev\na,0.01,0.1\nb,,\nc,0.5,0.707106781186548\nd,0,0\ne,2{},14142135623731{}",
        zeros(60),
        zeros(17)
    );
    prints(content, "-g k -f v -a var,stddev", &want);
    prints("v\n1\n2\n", "-f v -a stddev --round 25", "v_stddev\n0.7071067811865475244008444");
    prints("v\n0\n0.25\n0.5\n", "-f v -a stddev --round 1", "v_stddev\n0.3");
    prints(content, "-g k -f v -a stddev --sort v_stddev --limit 2", "k,v_stddev\nd,0\na,0.1");
}

#[test]
fn percentiles_interpolate_and_keep_their_names() {
    let content = "k,v\na,10\na,1\na,2.5\na,2.50\na,4\na,NA\nb,NA\nc,-3\n";
    let want =
        "k,v_median,v_p0,v_p05,v_p99.9,v_p100\na,2.5,1,1.3,9.976,10\nb,,,,,\nc,-3,-3,-3,-3,-3";
    prints(content, "-g k -f v -a median,p0,P05,p99.9,p100", want);
    prints("v\n1e-30\n1\n1e30\n", "-f v -a median", "v_median\n1");
    prints(
        "k,v\na,1\n a,2\nA,9\n",
        "-g k -f v -a median,var --ignore-case",
        "k,v_median,v_var\nA,2,19",
    );
    for bad in ["p101", "p999", "p", "p-1", "p1e1", "mode"] {
        refuses(content, &format!("-f v -a {bad}"), 2, &["p99.9"]);
    }
}

#[test]
fn approx_shortens_only_percentiles() {
    prints(
        "v\n12345\n-0.0012355\n",
        "-f v -a p0,p100,max --approx",
        "v_p0,v_p100,v_max\n-0.00124,12300,12345",
    );
    let folder = Folder::new();
    folder.write("in", (100_000..200_001).map(|value| format!("{value}\n")).collect::<String>());
    let run = |more| {
        folder.coord(&arguments(&format!("run -f 1 -a median --memory-limit 1MiB {more} in")))
    };
    assert_eq!(run("--approx").ok(), "c1_median\n150000\n");
    assert_eq!(folder.coord(&arguments("run -f 1 -a p12.3456 in")).ok(), "c1_p12.3456\n112345.6\n");
}

#[test]
fn filters_compare_numbers_by_value_and_text_as_keys() {
    let content = "k,v,status\na,1,200\na ,20,5e2\ne\u{301},100,503\nB,NA,500.0\nc,7,99\nc,9,\n";
    prints(content, "-g k -f v -a sum|status>=500|v > 3", "k,v_sum\na,20\ne\u{301},100");
    for (args, want) in [
        ("|status = 500", 20),
        ("|status != 500", 108),
        ("|status < 1e40", 128),
        ("|status > '500'", 127),
        ("|status =", 9),
        ("|k = a", 21),
        ("|k = é", 100),
        ("|k <= c|#2 >= 7", 36),
        ("--exact-keys|k = a", 1),
        ("--ignore-case|k = C", 16),
    ] {
        prints(content, &format!("-f v -a sum {args}"), &format!("v_sum\n{want}"));
    }
    prints(content, "-g k|v > 1000", "k,count");
    prints("a;1.5\nb;-2.0\n", "|2 > 0", "{a=1.5/1.5/1.5}");
    prints("k;v\na;1,5\nb;2,5\n", "-g k|v > 1,5", "k,count\nb,1");
    prints(b"k\nCaf\xe9\nx\n", "-g k|k = Café", "k,count\nCafé,1");
}

#[test]
fn every_tested_cell_is_checked_but_only_the_values_of_rows_that_pass() {
    let content = "kind,v\ntemp,3\nnote,hello\n";
    prints(content, "-f v -a sum|kind = temp", "v_sum\n3");
    refuses(content, "-g kind|kind = temp|v > 0", 1, &["in.txt:3:", "\"hello\""]);
    refuses(content, "-g kind|size > 0", 2, &["\"size\""]);
    refuses(content, "-g kind|v", 2, &["COL OP VALUE"]);
}

#[test]
fn times_fall_into_buckets_in_utc() {
    let content = "t,k\n2024-02-29T23:30:00-01:00,a\n2024-03-01 00:30:59.5,a\n20231231,b\nNA,b\n";
    for (unit, first, second) in [
        ("year", "2023", "2024"),
        ("month", "2023-12", "2024-03"),
        ("day", "2023-12-31", "2024-03-01"),
        ("hour", "2023-12-31T00", "2024-03-01T00"),
        ("minute", "2023-12-31T00:00", "2024-03-01T00:30"),
    ] {
        prints(
            content,
            &format!("-g t:{unit},k"),
            &format!("t,k,count\n,b,1\n{first},b,1\n{second},a,2"),
        );
    }
    prints("1553372469\n", "-g 1:hour --time-format epoch", "c1,count\n2019-03-23T20,1");
    prints("t\n04/12/2023\n", "-g t:month --time-format %d/%m/%Y", "t,count\n2023-12,1");
    prints("t,t:day\n2024-01-01,x\n", "-g t:day", "t:day,count\nx,1");
    prints("", "-g t:day", "t,count");
}

#[test]
fn a_time_is_never_guessed() {
    refuses("t\n04/12/2023\n", "-g t:month", 1, &["in.txt:2:", "--time-format"]);
    refuses("t\n2023-02-28\n2023-02-30\n", "-g t:month", 1, &["in.txt:3:", "no such date"]);
    refuses("t\n2023-02-28\n", "-g t:fortnight", 2, &["fortnight", "week"]);
    refuses("t\n2023-02-28\n", "-g t --time-format epoch", 2, &["time bucket"]);
}

#[test]
fn the_brc_format_sorts_limits_and_rounds() {
    let content = "b;1.25\n\u{ff5e};9\n\u{1f600};9\na;-0.125\n";
    prints(content, "--limit 2 --round 2", "{a=-0.12/-0.12/-0.12, b=1.25/1.25/1.25}");
    prints(
        content,
        "--format brc --sort c2_max --desc --limit 2 --round 0",
        "{\u{1f600}=9/9/9, \u{ff5e}=9/9/9}",
    );
}

#[test]
fn a_key_that_is_not_in_the_named_encoding_is_a_bad_row() {
    let content = [&b"a;1.0\n".repeat(30)[..], b"\xe9;2.0\n", &b"a;1.0\n".repeat(30)].concat();
    refuses(&content, "--encoding utf-8", 1, &["in.txt:31:", "--encoding"]);
    prints(&content, "-g 1 --encoding utf-8 --on-error skip", "c1,count\na,60");
}

#[test]
fn a_random_log_gives_what_big_decimals_do() {
    let mut random = SmallRng::seed_from_u64(1);
    let (mut content, mut hours) = (String::from("time,status,ms\n"), [const { Vec::new() }; 3]);
    for _ in 0..20_000 {
        let (hour, status) = (random.random_range(0..3), random.random_range(200..600));
        let value =
            BigDecimal::new(random.random_range(-9999..99_999).into(), random.random_range(0..4));
        writeln!(
            content,
            "2026-03-02T0{hour}:{}:00Z,{status},{}",
            10 + status % 50,
            value.to_plain_string()
        )
        .unwrap();
        hours[hour].extend((status >= 500).then_some(value));
    }
    let mut want = String::from("time,ms_var,ms_stddev,ms_p99\n");
    for (hour, values) in hours.iter_mut().enumerate() {
        values.sort();
        let count = values.len() as u64;
        let mean = values.iter().sum::<BigDecimal>() / count;
        let variance =
            values.iter().map(|value| (value - &mean).square()).sum::<BigDecimal>() / (count - 1);
        let (rank, share) =
            ((count - 1) * 99 / 100, BigDecimal::from((count - 1) * 99 % 100) / 100);
        let (below, above) = (&values[rank as usize], &values[rank as usize + 1]);
        let cells = [variance.clone(), variance.sqrt().unwrap(), below + (above - below) * share];
        let cells = cells.map(|cell: BigDecimal| {
            cell.with_scale_round(20, RoundingMode::HalfUp).to_plain_string()
        });
        writeln!(want, "2026-03-02T0{hour},{}", cells.join(",")).unwrap();
    }
    let folder = Folder::new();
    folder.write("in", content);
    for split in ["", "--kernel scalar", "--local 3 --range-size 5000"] {
        let args =
            format!("run in {split} -g time:hour -f ms -a var,stddev,p99 --round 20|status >= 500");
        assert_eq!(folder.coord(&arguments(&args)).ok(), want, "{split}");
    }
}

#[test]
fn a_filter_reads_its_number_as_the_file_does() {
    prints("k;v\na;1.500\nb;10.500\nc;3\n", "-g k --thousands .|v > 2.000", "k,count\nb,1");
    prints("k;v\na;10,5\nb;9,25\n", "-g k|v > 9,5", "k,count\na,1");
    refuses("k;v\na;20\n", "-g k|v > 9,5", 2, &["1234.5", "quotes"]);
}

#[test]
fn rows_distinct_cells_and_shares() {
    let content = "k,v,u\na,1,x\na,2,x\na,,y\nb,1,x\n";
    prints(content, "-g k -a rows,share", "k,rows,share\na,3,0.75\nb,1,0.25");
    prints(content, "-g k -f v -a share", "k,v_share\na,0.75\nb,0.25");
    prints(content, "-g k -f u -a distinct", "k,u_distinct\na,2\nb,1");
}

#[test]
fn buckets_of_any_length_and_bins() {
    let content = "t,v\n2026-01-04T10:29:59Z,-0.1\n2026-01-05T10:30:00Z,2.5\n";
    prints(content, "-g t:week", "t,count\n2025-12-29,1\n2026-01-05,1");
    prints(content, "-g t:quarter", "t,count\n2026-Q1,2");
    prints(content, "-g t:weekday", "t,count\n1,1\n7,1");
    prints(content, "-g t:15m", "t,count\n2026-01-04T10:15,1\n2026-01-05T10:30,1");
    prints(content, "-g v:2.5", "v,count\n-2.5,1\n2.5,1");
}

#[test]
fn a_limit_holds_within_each_key_of_per() {
    let content = "a,b,v\ny,p,1\nx,p,1\nx,q,3\nx,r,2\n";
    let flags = "-g a,b -f v -a sum --sort v_sum --desc --limit 2 --per a";
    prints(content, flags, "a,b,v_sum\nx,q,3\nx,r,2\ny,p,1");
}
