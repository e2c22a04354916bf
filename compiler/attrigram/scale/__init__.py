"""`run` and `fit` on much data: in blocks, in several processes, or on a Dask cluster."""
