"""Record linkage from a catalogue's films to their IRIs in a source.

`linker.link` runs the steps in order: `reading`, `candidates`, `scoring`, `deciding` and `output`. The user's
`overrides` constrain the decision, and `quality` reviews and audits links.
"""

import lazy_loader

# The public names are listed once, in __init__.pyi, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
