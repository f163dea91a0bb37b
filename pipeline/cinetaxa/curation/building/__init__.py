"""Making `curated` from the catalogue and the sources: reading names, aligning, voting and folding."""
