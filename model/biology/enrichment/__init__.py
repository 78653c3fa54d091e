"""Which sets the shifted proteins fall in more often than others measured as well."""
