"""The Django project: studies in a database, and the pages, API and commands that reach them."""
