"""The questions, as brc, DuckDB, Polars and ClickHouse put them."""
