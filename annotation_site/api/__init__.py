"""The REST API. `urls` lists every route, and `resources` holds what each takes, calls and returns."""
