"""Whether a response gives away the model that wrote it."""
