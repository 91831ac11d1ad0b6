"""`sweep` passes over every pair once. Each other module makes tables from its sums."""
