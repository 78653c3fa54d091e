"""The web server: routes, access and visitors."""
