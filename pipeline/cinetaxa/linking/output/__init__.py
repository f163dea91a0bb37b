"""Step 5: the result, and the files that it is written to."""
