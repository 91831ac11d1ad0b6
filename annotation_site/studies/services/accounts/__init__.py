"""Researchers: who they are, what they may reach, and how often."""
