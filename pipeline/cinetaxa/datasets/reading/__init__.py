"""Step 2: reading files and DataFrames into raw tables with canonical column names."""
