"""Ranking models: from preferences (`bradley_terry`) or from ratings of single responses (`means`).

Both return a `ranks.Ranking`, which `by_model` compares with the models' mean scores.
"""
