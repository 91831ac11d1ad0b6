"""A study before and beside its annotators: files, settings, design and scores."""
