"""The science: tables, Gaussian processes and statistics. Scripts start at `api`."""
