"""A response as the metrics read it: its language, its Markdown views and its words."""
