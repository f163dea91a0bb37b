from .linker import link as link
from .output.film_graph import FilmGraph as FilmGraph
from .output.formats import item_iri as item_iri, write_links as write_links
from .output.result import Linking as Linking
from .overrides.constraints import (
    NEVER_LINK as NEVER_LINK,
    missing_pages as missing_pages,
    overridden_items as overridden_items,
    overrides_by_item as overrides_by_item,
)
from .overrides.decisions import has_decisions as has_decisions
from .overrides.file import (
    Override as Override,
    set_overrides as set_overrides,
)
from .quality.audit import Audit as Audit, audit as audit
from .quality.review import DOUBTFUL as DOUBTFUL, review as review
from .quality.workbook import write_workbook as write_workbook
from .reading.film_facts import read_film_facts as read_film_facts
from .reading.iri_rules import IriRules as IriRules
from .stage_key import linker_inputs as linker_inputs
