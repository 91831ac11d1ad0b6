"""A module for each resource. The first line of an action's docstring is its title on the docs page."""
