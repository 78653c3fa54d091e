"""Questions put to a result: one protein, previews, advice, listings and changes."""
