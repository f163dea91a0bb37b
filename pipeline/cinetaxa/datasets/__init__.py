"""Datasets of films, ratings and taggings, from MovieLens editions and from users' own files.

`load_dataset` goes through three steps, each in a folder: `locating`, `reading` and `building`.
"""

import lazy_loader

# The public names are listed once, in __init__.pyi, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
