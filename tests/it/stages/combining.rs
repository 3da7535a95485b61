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
fn a_union_has_one_null() {
    answers("SELECT count(*) AS n FROM (SELECT price FROM orders UNION SELECT NULL)", "n\n5");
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

#[test]
fn keys_of_two_tables_are_equal_by_one_rule() {
    let folder = Folder::new();
    folder.write("n.csv", "id,v\n1,a\n2,b\n10,c\n");
    folder.write("w.csv", "id,x\n1.0,1\n010,2\nunknown,3\n");
    folder.write("s.json", "{\"id\":\"1.10\"}\n{\"id\":\"1.1\"}\n");
    for statement in [
        "SELECT v FROM 'n.csv' JOIN 'w.csv' USING (id) ORDER BY v",
        "SELECT v FROM 'n.csv' WHERE id IN (SELECT id FROM 'w.csv')",
        "SELECT v FROM 'n.csv' WHERE EXISTS (FROM 'w.csv' WHERE w.id = n.id)",
    ] {
        prints(&folder, &[statement], "v\na\nc");
    }
    for test in ["IN", "="] {
        let statement = format!("FROM 's.json' WHERE id {test} (FROM 's.json' LIMIT 1)");
        prints(&folder, &[&statement], "id\n1.10");
    }
}

#[test]
fn two_currencies_are_neither_added_nor_matched() {
    let folder = Folder::new();
    folder.write("eu.csv", "amount,x\n€9,1\n");
    folder.write("us.csv", "amount,y\n$9,1\n");
    for statement in [
        "SELECT sum(amount) FROM (FROM 'eu.csv' UNION ALL FROM 'us.csv')",
        "FROM 'eu.csv' JOIN 'us.csv' USING (amount)",
    ] {
        folder.coord(&["sql", statement]).fails(2, &["currencies"]);
    }
}

#[test]
fn windows_are_exact_and_go_by_value() {
    let folder = Folder::new();
    folder.write("t.csv", "id,x,k\n1,1,a\n2,0,a\n3,0.0,b\n4,,a\n5,,b\n6,,a\n");
    let statement = "SELECT floor(avg(x) OVER () * 3) AS one, count(*) OVER (PARTITION BY x) AS n, \
        mode(k) OVER (ORDER BY id ROWS 3 PRECEDING) AS k FROM 't.csv' QUALIFY id IN (3, 6) ORDER BY id";
    prints(&folder, &[statement], "one,n,k\n1,2,a\n1,3,b");
    answers(
        "SELECT 'x' AS c, count(*) AS n FROM shops GROUP BY ROLLUP (c) ORDER BY c",
        "c,n\nx,3\n,3",
    );
}

#[test]
fn a_limit_holds_within_the_pairs_of_one_batch() {
    let (folder, rows) = (Folder::new(), (0..300).map(|row| format!("{row},1\n")));
    folder.write("t.csv", format!("id,k\n{}", rows.collect::<String>()));
    let pairs = "SELECT a.id + b.id AS s FROM 't.csv' a JOIN 't.csv' b USING (k)";
    for (rest, want) in
        [("LIMIT 2 OFFSET 299", "s\n299\n1\n"), ("ORDER BY s DESC LIMIT 2", "s\n598\n597\n")]
    {
        assert_eq!(folder.coord(&["sql", &format!("{pairs} {rest}")]).ok(), want);
    }
}

#[test]
fn shorthands_and_lists_mean_what_they_do_in_duckdb() {
    let statement = "SELECT [1] || [2] AS l, list_max([9, 10]) AS m, yearweek(DATE '2026-01-01') AS w, \
        parse_filename('a/b.c') AS f, epoch_us(to_minutes(1)) AS u, 2 = ANY([1, 2]) AS a";
    prints(&shop(), &[statement], "l,m,w,f,u,a\n\"[1,2]\",10,202601,b.c,60000000,true");
    answers(
        "SELECT regr_slope(2 * id + 1, id) AS s, regr_intercept(2 * id + 1, id) AS i, weighted_avg(id, id) AS w FROM orders WHERE id < 4",
        "s,i,w\n2,1,2.33333333333333",
    );
    answers(
        "SELECT last_value(price IGNORE NULLS) OVER (ORDER BY id) AS p FROM orders QUALIFY id = 5",
        "p\n7.5",
    );
}

#[test]
fn groups_of_two_spellings_are_not_joined_by_value() {
    let folder = Folder::new();
    folder.write("t.csv", "k,x\na,50.00\nb,50\n");
    let joined = |key| {
        format!(
            "SELECT n FROM 't.csv' JOIN (SELECT {key} AS x, count(*) AS n FROM 't.csv' GROUP BY 1) USING (x)"
        )
    };
    folder.coord(&["sql", &joined("x")]).fails(2, &["x + 0"]);
    prints(&folder, &[&joined("x + 0")], "n\n2\n2");
}
