"""The encoder, the emotion classifier and the parser: finding, loading and running them."""
