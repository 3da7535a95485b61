//! A last row that is labelled as a total is left out if it is one, and refused if there is no way to tell.

use super::doubts::is_open;
use super::{is_silent, refuses, warns, words};
use crate::sources::{gzip, piped};
use crate::support::Folder;

const TOTAL: &str = "-f v -a sum";

#[test]
fn a_total_is_left_out_for_every_question() {
    for last in [
        "Total,12,6\n",
        "\"Grand Total:\",12,\n\n,,\n",
        "Summe,12,6",
        "All,12,6\n",
        "\nTOTAL,12,6\n\nPrinted today\n",
    ] {
        let content = format!("k,v,w\nrent,-5,1\npay,20,2\nfood,-3,3\n{last}");
        warns(&content, TOTAL, "v_sum\n12", "--keep-totals");
        warns(&content, "-g k", "k,count\nfood,1\npay,1\nrent,1", "--keep-totals");
    }
    warns(
        "k;v\na;1.000,50 €\nb;2,50 €\nGesamt;1.003,00 €\n",
        TOTAL,
        "v_sum\n1003",
        "--keep-totals",
    );
    is_silent("k,v\na,1\nb,2\nTotal,3\n", "-f v -a sum --keep-totals", "v_sum\n6");
}

#[test]
fn a_label_without_the_sums_is_refused() {
    let hints = |without, with| [("--skip-footer 1", without), ("--keep-totals", with)];
    is_open("k,v\nShell,5\nEni,9\nTotal,7\n", TOTAL, hints("14", "21"));
    // A column that is not asked for has its say too.
    is_open("k,v,w\na,1,5\nb,2,9\nTotal,3,7\n", TOTAL, hints("3", "6"));
    is_open("k,v\na,333\nb,333\nc,333\nTotal sales,1000\n", TOTAL, hints("999", "1999"));
}

#[test]
fn a_total_that_is_not_the_last_row_is_refused() {
    for (content, kept) in
        [("k,v\nTotal,3\na,1\nb,2", "3"), ("k,v\na,1\nb,2\nTotal,3\nMost,2\n", "5")]
    {
        refuses(content, TOTAL, 1, &["Total,3", "--keep-totals"]);
        is_silent(content, "-f v -a sum --keep-totals --where k!=Total", &format!("v_sum\n{kept}"));
    }
}

#[test]
fn other_labels_and_places_of_a_total() {
    warns("k,v\na,1\nb,2\nAll,3\n", TOTAL, "v_sum\n3", "--keep-totals");
    refuses("k;v\na;1\nb;2\nSumme;3\nMittel;1,5\n", TOTAL, 1, &["Summe;3", "--keep-totals"]);
    let folder = Folder::new();
    folder.write("in.csv", format!("k,v\n{}Total,20000\nMean,1\n", "a,1\n".repeat(20_000)));
    folder.coord(&words("run -f v in.csv")).fails(1, &["Total,20000", "--keep-totals"]);
}

#[test]
fn rows_that_only_resemble_totals_are_rows() {
    for (rows, sum) in [
        ("a,1\nb,1\nc,1\nd,1\ne,4", 8),
        ("Alien,5\nHeat,9\nTotal Recall,7", 21),
        ("Shell,5\nTotal,9\nEni,2\nTotal,7", 23),
        ("Shell,5\nTotalEnergies,5", 10),
        ("Total,5", 5),
    ] {
        is_silent(format!("k,v\n{rows}\n"), TOTAL, &format!("v_sum\n{sum}"));
    }
}

#[test]
fn the_total_of_a_long_text_is_never_counted() {
    let folder = Folder::new();
    let text =
        |rows: usize| format!("k,v\n{}Total,{rows}\n\n", "a long key of a row,1\n".repeat(rows));
    folder.write("small.csv", text(10_000));
    let done = folder.coord(&words("run -f v -a sum small.csv"));
    assert_eq!(done.ok(), "v_sum\n10000\n");
    assert!(done.stderr.contains("line 10002"), "{}", done.stderr);

    folder.write("large.csv", text(200_000));
    folder.write("small.gz", gzip(text(10_000).as_bytes()));
    for source in ["large.csv", "small.gz"] {
        folder
            .coord(&["run", "-fv", source])
            .fails(1, &[source, "--keep-totals", "--skip-footer 2"]);
    }
    let run = |flags: &str| {
        piped(&folder, &words(&format!("run {TOTAL} {flags} -")), text(10_000).as_bytes())
    };
    run("").fails(1, &["--keep-totals", "--skip-footer 2"]);
    assert_eq!(run("--skip-footer 2").ok(), "v_sum\n10000\n");
    assert_eq!(run("--keep-totals").ok(), "v_sum\n20000\n");
}

#[test]
fn a_subtotal_in_the_head_of_a_long_file_is_refused() {
    let rest = "a long key of a row,1\n".repeat(5000);
    let folder = Folder::new();
    for start in ["a,1\nb,2\nSubtotal,3\n", "Total,5000\n"] {
        folder.write("in.csv", format!("k,v\n{start}{rest}"));
        folder.coord(&words("run -f v in.csv")).fails(1, &["otal,", "--keep-totals"]);
    }
}
