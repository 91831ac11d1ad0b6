"""One small file for each layout of ratings."""
