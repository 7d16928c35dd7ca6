"""Where pieces of work run (local processes or a Dask cluster), and the folder that keeps their results."""
