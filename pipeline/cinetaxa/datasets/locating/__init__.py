"""Step 1: finding the files that hold a dataset, and downloading an edition if need be."""
