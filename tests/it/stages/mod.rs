//! Statements of several stages. Their agreement with DuckDB on clean tables is left to `tests/sql_against_duckdb.py`.

mod combining;
mod rows;
mod saved;

use crate::support::{Done, Folder, SPLITS};

const ORDERS: &str =
    "id,shop,price\n1,north,12.00\n2,south,0.10\n3,north,0.20\n4,,7.50\n5,west,NA\n";
const SHOPS: &str = "shop,floors\nnorth,12\nsouth,3\neast,1\n";

fn shop() -> Folder {
    let folder = Folder::new();
    folder.write("orders.csv", ORDERS);
    folder.write("shops.csv", SHOPS);
    folder
}

fn run(folder: &Folder, args: &[&str]) -> [Done; 2] {
    SPLITS.map(|split| folder.coord(&[&["sql"], split, args].concat()))
}

#[track_caller]
fn prints(folder: &Folder, args: &[&str], want: &str) {
    for done in run(folder, args) {
        assert_eq!(done.ok(), format!("{want}\n"), "{args:?}");
    }
}

/// Over the tables `orders` and `shops`.
#[track_caller]
fn answers(statement: &str, want: &str) {
    prints(
        &shop(),
        &["--table", "orders=orders.csv", "--table", "shops=shops.csv", statement],
        want,
    );
}
