"""Random tables and statements, for the comparison with DuckDB."""
