"""Researchers' pages. `urls` is the map: each page, and the actions that its forms can take."""
