"""Film taxonomies from linked data, and recommenders that use them."""

__version__ = "0.1.0"
