"""Runs submissions on Dask workers. Intake, the cache, judging and reports stay with the caller."""
