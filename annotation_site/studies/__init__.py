"""Studies in the database: the models, and the services that every front door calls."""
