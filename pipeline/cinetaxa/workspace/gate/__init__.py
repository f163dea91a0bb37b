"""The gate: the checks that data, links, taxonomies and a model must pass to enter service."""
