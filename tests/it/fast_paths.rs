//! Ordinary spellings and expressions stay on the kernels, as `reference_rows` and `slow_function_rows` show.

use crate::support::Folder;

const ROWS: u64 = 5000;

type Spell<T> = fn(T) -> String;

/// The `reference_rows` of a run, whose answer must be that of the reference alone.
fn reference_rows(flags: &[&str], row: impl Fn(u64) -> String) -> u64 {
    let folder = Folder::new();
    folder.write("in.txt", (0..ROWS).map(|number| row(number) + "\n").collect::<String>());
    let run = |kernel: &str| {
        let done = folder.coord(
            &[
                &["run", "-j1", "--no-header", "--kernel", kernel, "--stats-json", "stats.json"],
                flags,
                &["in.txt"],
            ]
            .concat(),
        );
        (done.ok().to_owned(), folder.json("stats.json")["reference_rows"].as_u64().unwrap())
    };
    let ((answer, by_reference), (want, all)) = (run("auto"), run("scalar"));
    assert_eq!((answer, all), (want, ROWS), "{flags:?}");
    by_reference
}

#[test]
fn numbers_however_they_are_printed() {
    let spellings: [(&[&str], Spell<f64>); 10] = [
        (&[], |x| format!("{}", x / 7.0)),
        (&[], |x| format!("{:.18e}", x.exp2().recip().max(1e-300))),
        (&[], |x| format!("{:+12.2}", x - 99.0)),
        (&[], |x| format!("17{:017}", x as u64)),
        (&[], |x| if x % 3.0 == 0.0 { "NA".into() } else { format!("{x:038}") }),
        (&["--strip", "ms"], |x| format!("{x}ms")),
        (&["--thousands", "e"], |x| if x < 4000.0 { format!(" {x}") } else { "1e100".into() }),
        (&["--decimal-comma"], |x| format!("{x},25")),
        (&["--thousands", ",", "--strip", "$"], |x| format!("\"-$1,{:03}.50\"", x % 1000.0)),
        (&["--thousands", ".", "--strip", "€"], |x| format!("12.{:03},5 €", x % 1000.0)),
    ];
    for (flags, spell) in spellings {
        let flags =
            [flags, &["-d;", "-g1", "-f2", "-a", "sum,min,stddev", "--where", "2 != 5"]].concat();
        assert_eq!(
            reference_rows(&flags, |row| format!("k{};{}", row % 7, spell(row as f64))),
            0,
            "{}",
            spell(3.0)
        );
    }
}

#[test]
fn times_in_any_order() {
    let spellings: [(&str, Spell<u64>); 3] = [
        ("iso", |n| format!("2024-02-{:02} {:02}:07:09.{n:06}+05:30", 1 + n % 29, n % 24)),
        ("epoch-ms", |n| format!("{}", 1_700_000_000_000 + n * n)),
        ("%d/%b/%Y:%T %z", |n| {
            format!(
                "{:02}/{}/2024:10:{:02}:00 -0700",
                1 + n % 28,
                ["Jan", "Dec"][n as usize % 2],
                n % 60
            )
        }),
    ];
    for (format, spell) in spellings {
        assert!(
            reference_rows(&["-d;", "-g1:hour", "--time-format", format], spell) <= 1,
            "{format}"
        );
    }
}

#[test]
fn keys_quotes_blanks_and_filters() {
    let tail = " and more".repeat(9);
    assert_eq!(reference_rows(&["-g1"], |row| format!("\"say \"\"{}\"\"\",x{tail}", row % 9)), 0);
    assert_eq!(
        reference_rows(&["-g1,2"], |row| format!(
            "{}\" pipe,{}",
            row % 9,
            "long".repeat(row as usize % 90)
        )),
        0
    );
    assert_eq!(
        reference_rows(&["-W", "-g2", "-f3"], |row| format!(" x  k{}\t{row}{tail}\r", row % 9)),
        0
    );
    // Each distinct cell that is not ASCII is decided once.
    assert_eq!(
        reference_rows(&["-g2", "--where", "1 != é"], |row| format!(
            "{},x",
            ["é", "e\u{301}", "東京", "e"][row as usize % 4]
        )),
        3
    );
}

#[test]
fn bad_rows_take_no_others_with_them() {
    let row = |row: u64| {
        ["k,oops", "k", "\"k\"x,1", "k,1,2"]
            .get(row as usize % 100)
            .map_or("k,1.5".into(), |&bad| bad.into())
    };
    assert_eq!(
        reference_rows(&["-g1", "-f2", "-d,", "--on-error", "skip"], |number| row(number + 4)),
        ROWS / 25
    );
}

#[test]
fn numbers_that_are_detected() {
    let spellings = [
        "\u{2212}#.5",
        "(#.50)",
        "#.5-",
        "-$#",
        "- $#",
        "NGN #.50",
        "($1,#.50)",
        "1.#,5\u{a0}€",
        "#%",
        "1'#",
        "1\u{202f}#",
        "1,23,#",
    ];
    for spelling in spellings {
        let row = |row: u64| {
            format!(
                "k;{}",
                if row % 9 == 8 {
                    "None".into()
                } else {
                    spelling.replace('#', &(100 + row % 900).to_string())
                }
            )
        };
        assert_eq!(reference_rows(&["-d;", "-g1", "-f2"], row), 0, "{spelling}");
    }
}

#[test]
fn loose_dialects() {
    let dialects: [(&[&str], &str); 9] = [
        (&[], "a, #, 1"),
        (&[], "\"say \\\"#\\\"\",1"),
        (&[], " \"a,#\" , 1"),
        (&[], "\"#\",\"1\"\r\r"),
        (&["-W"], "# 1\r\r"),
        (&["--escape", "\\"], "a\\,#,1"),
        (&["-d::"], "a:#::1"),
        (&["--ragged", "--names", "k,v,w"], "k#,1"),
        (&["--names", "k,v"], "k#,1,"),
    ];
    for (flags, row) in dialects {
        let flags = [flags, &["-g1", "-f2"]].concat();
        assert!(
            reference_rows(&flags, |number| row.replace('#', &(number % 7).to_string())) <= 1,
            "{row}"
        );
    }
}

#[test]
fn times_that_are_detected_in_filters_and_zones() {
    for spelling in [
        "2024/03/# 10:06:07 PM",
        "#/Mar/2024:22:06:07 +0100",
        "# Mar 2024 22:06 PST",
        "#.03.2024",
        "3/#/2024 9:06",
    ] {
        let flags = ["-d;", "-g1:day", "--tz", "Europe/London", "--where", "1 > 2024-03-20"];
        let row = |row: u64| spelling.replace('#', &(10 + row % 22).to_string());
        assert!(reference_rows(&flags, row) <= 2, "{spelling}");
    }
}

/// The `slow_function_rows` of a command over some orders, with kernels and without. Both must give one answer.
fn slow_function_rows(command: &[&str]) -> [u64; 2] {
    let folder = Folder::new();
    let order = |id: u64| {
        let (day, hour, minute, second) = (1 + id % 28, id % 24, id % 59, id % 60);
        let (quantity, cents) = (1 + id % 19, id * 7919 % 100_000);
        let total = format!("{}.{:02}", cents / 100, cents % 100);
        format!(
            "2026-03-{day:02} {hour:02}:{minute:02}:{second:02},{quantity},{total},/Shop/a{}/{id}\n",
            id % 7
        )
    };
    folder.write(
        "in.csv",
        "made,qty,total,path\n".to_owned() + &(0..ROWS).map(order).collect::<String>(),
    );
    let [(answer, with_kernels), (want, without)] = ["auto", "scalar"].map(|kernel| {
        let flags = ["-j1", "--kernel", kernel, "--stats-json", "stats.json", "in.csv"];
        let done = folder.coord(&[command, &flags].concat());
        (done.ok().to_owned(), folder.json("stats.json")["slow_function_rows"].as_u64().unwrap())
    });
    assert_eq!(answer, want, "{command:?}");
    [with_kernels, without]
}

#[test]
fn everyday_expressions_take_no_row_one_at_a_time() {
    let commands: [&[&str]; 10] = [
        &[
            "sql",
            "SELECT (floor(total / 100) * 100)::INT, count(*) FILTER (WHERE total / qty > 50) GROUP BY 1",
        ],
        &[
            "sql",
            "SELECT qty % 5, avg(total / qty), sum(round(total, 1)), max(abs(total - 500) // 7) GROUP BY 1",
        ],
        &[
            "sql",
            "SELECT qty IN (1, 2, 3, 5, 8, 13, 21), sum(greatest(total, coalesce(qty, 0))) GROUP BY 1",
        ],
        &[
            "sql",
            "SELECT date_trunc('week', made), hour(made), max(epoch(made + INTERVAL 1 MONTH)) GROUP BY ALL",
        ],
        &[
            "sql",
            "SELECT strftime(made, '%b %Y'), dayname(made), min(date_diff('day', made, DATE '2027-01-01')) GROUP BY ALL",
        ],
        &[
            "sql",
            "--tz",
            "America/New_York",
            "SELECT made::DATE, count(DISTINCT time_bucket(INTERVAL 5 MINUTE, made)) GROUP BY 1",
        ],
        &[
            "sql",
            "SELECT lower(split_part(path, '/', 3)), avg(length(path)) WHERE path LIKE '%/a_/%1' GROUP BY 1",
        ],
        &[
            "sql",
            "SELECT substr(trim(path, '/'), 1, 7) || '!', sum(split_part(path, '/', -1)::INT) GROUP BY 1",
        ],
        &["run", "-g", "made:15m"],
        &["run", "-g", "made:week,total:100", "--tz", "Europe/Berlin"],
    ];
    for command in commands {
        assert_eq!(slow_function_rows(command), [0, ROWS], "{command:?}");
    }
}

#[test]
fn a_function_without_a_kernel_is_counted_once_for_each_distinct_value() {
    let of = |text| {
        slow_function_rows(&[
            "sql",
            &format!("SELECT count(*) WHERE regexp_matches({text}, '[13]$')"),
        ])[0]
    };
    assert_eq!([of("path"), of("split_part(path, '/', 3)")], [ROWS, 7]);
}
