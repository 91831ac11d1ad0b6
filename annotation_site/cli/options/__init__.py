"""The options that several commands share, and what turns them into settings."""
