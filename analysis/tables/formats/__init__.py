"""Bytes to a table and back: CSV, JSON, XLSX and Parquet."""
