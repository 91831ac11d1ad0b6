"""What both reports share: the page shell, tables, the figures' style and the folder."""
