"""Step 1: read the catalogue, what a source says about a film, and other people's mappings."""
