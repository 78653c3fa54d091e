"""The figures of a screen."""
