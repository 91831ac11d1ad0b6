"""Annotators' pages."""
