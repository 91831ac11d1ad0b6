"""A study while people rate: seats, answers, quality and the researcher's decisions."""
