"""Bytes to a table and back: CSV, JSON, XLSX and Parquet."""

SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".xlsx", ".parquet")
