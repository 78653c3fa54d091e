"""One small reader per source."""
