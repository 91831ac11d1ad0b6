"""Running an instance: its settings, server, worker, upgrades and backups."""
