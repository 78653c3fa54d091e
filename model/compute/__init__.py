"""The map over batches: in this process, on local workers or on Dask."""
