"""The figures of the Biology page and of the report's section."""
