use super::SUM;
use crate::support::Folder;

#[test]
fn folders_give_columns_unless_a_file_has_its_own() {
    let folder = Folder::new();
    folder.write("t/k=a/bare.csv", "v,w\n1,k\n");
    folder.write("t/k=b%20c/own.csv", "v,K\n2,own\n");
    folder.write("t/k=b%20c/p.jsonl", "{\"v\":4}\n".repeat(300) + "{\"v\":8,\"k\":\"late\"}\n");
    folder.write("t/k=__HIVE_DEFAULT_PARTITION__/p.log", "v=16\n");
    folder.write("t/_SUCCESS", "{\"committer\":1}");
    let run = |files: &[&str]| folder.coord(&[&["run"], SUM, files].concat());
    run(&["t"]).fails(1, &["separate runs"]);
    assert_eq!(run(&["t/k=a", "t/k=__HIVE_DEFAULT_PARTITION__"]).ok(), "k,v_sum\n,16\na,1\n");
    assert_eq!(run(&["t/k=b%20c"]).ok(), "K,v_sum\nb c,1200\nlate,8\nown,2\n");
    let done = folder.coord(&["run", "-g", "filename", "-f", "1", "-a", "sum", "t/k=a"]);
    assert_eq!(done.ok(), "filename,v_sum\nt/k=a/bare.csv,1\n");
}

#[test]
fn files_whose_folders_fail_a_filter_are_not_opened() {
    let folder = Folder::new();
    folder.write("t/day=2024-01-01/n=1/p.csv", "v,w\n1,0\nbad\n");
    folder.write("t/day=2024-01-02/n=10/p.csv", "v,w\n2,0\n");
    // Opening it would be an error.
    folder.write("t/day=2024-01-03/n=9/p.csv", b"PAR1\x15");
    let run = |filters: &[&str]| {
        let filters: Vec<&str> = filters.iter().flat_map(|&filter| ["--where", filter]).collect();
        folder.coord(&[&["run", "-f", "v", "-a", "sum", "t"], &filters[..]].concat())
    };
    for filters in [&["n > 9"][..], &["day > 2024-01-01T12:00", "day < 2024-01-03"], &["n = '10'"]]
    {
        let done = run(filters);
        assert_eq!(done.ok(), "v_sum\n2\n");
        assert!(done.stderr.contains("passed over 2 files"), "{}", done.stderr);
    }
    assert_eq!(run(&["n = 5"]).ok(), "v_sum\n\"\"\n");
    run(&["n > 1"]).fails(1, &["Parquet"]);
    folder.write("t/day=2024-01-01/n=1/p.csv", "v,n\n1,10\n");
    run(&["n > 9"]).fails(1, &["Parquet"]);
}
