"""Deciding which column is which, and asking where more than one answer fits."""
