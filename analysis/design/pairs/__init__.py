"""The steps by which `sampling` chooses the pairs of a study."""
