//! States keep the first grouping of a statement, and work out the rest when they print.

use super::{ORDERS, shop};

const RANKED: &str = "SELECT shop, rank() OVER (ORDER BY count(*) DESC) AS place FROM t GROUP BY 1 QUALIFY place = 1";

#[test]
fn later_stages_follow_a_state_and_a_merge() {
    let folder = shop();
    let resume = || folder.coord(&["sql", "--state", "state", RANKED, "orders.csv"]);
    assert_eq!(resume().ok(), "shop,place\nnorth,1\n");
    folder.write("orders.csv", format!("{ORDERS}6,west,1\n7,west,1\n"));
    assert_eq!(resume().ok(), "shop,place\nwest,1\n");
    for (shard, name) in [("0/2", "a"), ("1/2", "b")] {
        folder.coord(&["sql", "--shard", shard, "--save", name, RANKED, "orders.csv"]).ok();
    }
    assert_eq!(folder.coord(&["merge", "b", "a"]).ok(), "shop,place\nwest,1\n");
}

#[test]
fn a_statement_that_cannot_be_saved_says_why() {
    for (statement, reason) in [
        ("SELECT id FROM t", "does not start by grouping"),
        ("SELECT count(*) FROM t WHERE id < epoch(now())", "present time"),
        ("SELECT count(*) FROM t a JOIN t b USING (id)", "more than once"),
    ] {
        let done = shop().coord(&["sql", "--save", "state", statement, "orders.csv"]);
        done.fails(2, &["cannot be saved", reason]);
    }
}
