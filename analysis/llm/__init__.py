"""Asking language models. `client.py` is the one way to do it; `generation.py` and `judging.py` use it."""
