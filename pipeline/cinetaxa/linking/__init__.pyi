from .audits import Audit as Audit, audit as audit
from .facts import film_facts as film_facts
from .formats import item_iri as item_iri, write_links as write_links
from .iris import canonical_iri as canonical_iri
from .linker import link as link
from .overrides import (
    NEVER_LINK as NEVER_LINK,
    Override as Override,
    read_overrides as read_overrides,
    set_override as set_override,
)
from .result import Linking as Linking
from .reviews import DOUBTFUL as DOUBTFUL, review as review
from .stage_key import linker_inputs as linker_inputs
