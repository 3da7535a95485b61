//! Subqueries, windows, joins and lists.

use super::{answers, prints, run, shop};
use crate::support::Folder;

#[test]
fn a_stage_hands_on_exact_values() {
    let sums = "(SELECT shop, sum(price) AS s, sum(id) / 3 AS q FROM orders GROUP BY shop)";
    answers(
        &format!("SELECT sum(s) AS s, max(q) AS q FROM {sums}"),
        "s,q\n19.8,1.66666666666666667",
    );
    answers("SELECT id FROM orders WHERE price > (SELECT avg(price) FROM orders)", "id\n1\n4");
}

#[test]
fn a_union_knows_one_number_in_two_spellings() {
    answers(
        "SELECT price FROM orders WHERE id < 3 UNION SELECT floors FROM shops ORDER BY 1",
        "price\n0.1\n1\n3\n12",
    );
}

#[test]
fn null_is_in_no_set_and_has_no_partner() {
    answers("SELECT count(*) AS n FROM shops WHERE shop NOT IN (SELECT shop FROM orders)", "n\n0");
    answers(
        "SELECT shop FROM shops s WHERE NOT EXISTS (FROM orders o WHERE o.shop = s.shop)",
        "shop\neast",
    );
    answers(
        "SELECT id, floors FROM orders o LEFT JOIN shops s ON o.shop = s.shop AND price > 1",
        "id,floors\n1,12\n2,\n3,\n4,\n5,",
    );
}

#[test]
fn tables_are_the_files_of_their_stems() {
    let statement = "SELECT sum(price * floors) AS s FROM orders JOIN shops USING (shop)";
    prints(&shop(), &[statement, "shops.csv", "orders.csv"], "s\n146.7");
    run(&shop(), &[statement, "orders.csv"])
        .iter()
        .for_each(|done| done.fails(2, &["--table shops="]));
}

#[test]
fn a_table_that_is_too_large_to_look_up_is_named_so() {
    let (folder, rows) = (Folder::new(), (0..200_000).map(|row| format!("{row},{row}\n")));
    folder.write("t.csv", format!("a,b\n{}", rows.collect::<String>()));
    let statement = "SELECT sum(y.b) FROM 't.csv' x JOIN 't.csv' y ON x.a = y.a";
    folder.coord(&["sql", "--memory-limit", "8M", statement]).fails(1, &["--memory-limit"]);
}

#[test]
fn windows_go_over_rows_and_over_groups() {
    answers(
        "SELECT id, sum(price) OVER (ORDER BY id ROWS 1 PRECEDING) AS s FROM orders QUALIFY s < 10",
        "id,s\n3,0.3\n4,7.7\n5,7.5",
    );
    answers(
        "SELECT shop, count(*) / sum(count(*)) OVER () AS share FROM orders GROUP BY 1 ORDER BY 2 DESC LIMIT 1",
        "shop,share\nnorth,0.4",
    );
    answers(
        "SELECT shop, count(*) AS n FROM orders WHERE id < 4 GROUP BY ROLLUP (shop) ORDER BY n",
        "shop,n\nsouth,1\nnorth,2\n,3",
    );
}

#[test]
fn lists_are_made_and_taken_apart() {
    let folder = Folder::new();
    folder.write(
        "t.jsonl",
        "{\"id\":1,\"tags\":[\"a\",\"b\"]}\n{\"id\":2,\"tags\":[]}\n{\"id\":3,\"tags\":[\"b\"]}\n",
    );
    let statement = "SELECT tag, list(id ORDER BY id DESC) AS ids FROM 't.jsonl', unnest(tags) u(tag) GROUP BY 1";
    prints(&folder, &[statement], "tag,ids\na,[1]\nb,\"[3,1]\"");
}

#[test]
fn what_is_not_rational_is_rounded_once() {
    let statement =
        "SELECT sqrt(2) AS a, ln(10) AS b, exp(1) AS c, log10(1000) AS d, pow(1.5, 3) AS e";
    let want = "a,b,c,d,e\n1.41421356237309505,2.30258509299404568,2.71828182845904524,3,3.375";
    prints(&shop(), &[statement], want);
}
