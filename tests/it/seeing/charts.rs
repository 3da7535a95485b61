use crate::support::{Done, Folder};

fn run(text: &str, args: &[&str]) -> (Folder, Done) {
    let folder = Folder::new();
    folder.write("in.csv", text);
    let done = folder.coord(&[args, &["in.csv"]].concat());
    (folder, done)
}

fn picture(text: &str, args: &[&str]) -> String {
    let (folder, done) = run(text, &[args, &["-o", "chart.svg"]].concat());
    assert_eq!(done.ok(), "");
    folder.read("chart.svg")
}

#[test]
fn bars_are_in_proportion_on_both_sides_of_zero() {
    let flags = ["run", "-gk", "-fv", "-acount,sum", "--sort", "v_sum", "--format", "bars"];
    let (_, done) = run("k,v\na,50\nb,-17\nc,25.5\nd,\n", &flags);
    let bar = |start: &str, blocks| format!("{start}│{}", "█".repeat(blocks));
    let want = [
        "k  v_sum".into(),
        bar(&format!("b    -17  {}", "█".repeat(17)), 0),
        bar(&format!("c   25.5  {:17}", ""), 25) + "▉",
        bar(&format!("a     50  {:17}", ""), 50) + "▊",
        bar(&format!("d         {:17}", ""), 0),
    ];
    assert_eq!(done.ok().lines().collect::<Vec<_>>(), want);
}

#[test]
fn a_picture_has_labelled_axes_and_keeps_keys_as_text() {
    let svg = picture("k,v\n<b>&\u{1},1\nb,2\n", &["run", "-gk", "-fv", "-asum"]);
    assert!(svg.contains(r"&lt;b&gt;&amp;\u{1}") && svg.contains("v_sum by k"), "{svg}");
    assert!(!svg.contains("<circle"));
}

#[test]
fn times_are_drawn_as_a_line_for_each_second_key() {
    let text = "t,k\n2026-01-05,north\n2026-05-01,north\n2026-01-09,south\n2026-08-01,south\n";
    let svg = picture(text, &["run", "-g", "t:quarter,k"]);
    assert_eq!(
        (svg.matches(r#"stroke-width="2""#).count(), svg.matches("<circle").count()),
        (2, 4)
    );
    assert!(
        ["2026-Q1", "2026-Q3", "north", "south"].iter().all(|label| svg.contains(label)),
        "{svg}"
    );
}

#[test]
fn what_cannot_be_drawn_is_refused() {
    let text =
        String::from("k,v\n") + &(0..201).map(|row| format!("k{row},1\n")).collect::<String>();
    let (folder, done) = run(&text, &["run", "-gk", "-o", "chart.svg"]);
    done.fails(1, &["200", "--limit"]);
    assert!(!folder.path().join("chart.svg").exists());
    run(&text, &["sql", "SELECT max(k)", "--format", "bars"]).1.fails(2, &["a number"]);
}
