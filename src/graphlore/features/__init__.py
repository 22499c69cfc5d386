"""A folder for each feature. `catalog.py` lists them, and each `feature.py` says what it adds."""
