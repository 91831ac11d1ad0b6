"""The report's part on models: its numbers, findings, tables and figures."""
