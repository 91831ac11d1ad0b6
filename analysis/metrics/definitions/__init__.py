"""The built-in metrics, a module for each of the five dimensions."""
