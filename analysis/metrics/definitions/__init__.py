"""The built-in metrics, a module for each of the five dimensions, and users' plug-ins."""
