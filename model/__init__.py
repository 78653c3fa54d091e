"""The science, from files to results. Scripts start at `api`, readers at `analysis`."""
