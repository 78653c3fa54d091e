"""Draw a Plotly figure with matplotlib: true vectors, and no browser on the server.

It knows the parts of Plotly that app/figures uses, so no figure's logic is written twice.
"""
