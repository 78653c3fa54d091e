"""From rows and their design to one sorted table of measured points."""
