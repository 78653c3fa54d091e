"""Style sheets, icons and browser scripts."""
