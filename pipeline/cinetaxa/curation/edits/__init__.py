"""The user's edits to `curated`: their file, and how they are applied."""
