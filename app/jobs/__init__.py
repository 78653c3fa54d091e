"""The job queue and the processes that run the analysis."""
