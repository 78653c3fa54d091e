"""Two analyses side by side."""
