"""Results as files to take away: tables, figures and the report."""
