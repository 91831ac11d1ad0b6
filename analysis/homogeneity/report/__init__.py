"""The results as findings, tables, figures and a folder."""
