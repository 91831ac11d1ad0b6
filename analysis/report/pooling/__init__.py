"""Several studies in one report: `bundles` joins them, and `parts` shows each beside the whole."""
