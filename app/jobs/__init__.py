"""The job queue and the processes that do its jobs."""
