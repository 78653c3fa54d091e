"""Which columns of a sheet hold what, and the rows that they load into."""
