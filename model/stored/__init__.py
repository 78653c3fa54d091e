"""The stored format, which the dashboard's workspace and a saved result share."""
