"""A study's design: `sampling` chooses the pairs, `seating` deals them out, `verify` checks them."""
