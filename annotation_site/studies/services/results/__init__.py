"""Reading a study: exports, reports and overviews."""
