"""The responses, the table of models, and a study's correlations."""
