"""The default model: a blend of sequential collaborative filtering and content-based regression."""
