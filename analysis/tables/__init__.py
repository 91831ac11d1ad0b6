"""Users' files in, our files out."""
