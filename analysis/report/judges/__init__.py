"""Model judges beside the people: their answers, tests and wording."""
