from .branches import branch_films as branch_films, films_under as films_under
from .building.builder import curate as curate, extend as extend
from .building.rules import curation_inputs as curation_inputs
from .concepts import CURATED as CURATED, DEFAULT_BASE as DEFAULT_BASE, check_base as check_base
from .curated import Curated as Curated
from .edits.file import (
    FILM_ACTIONS as FILM_ACTIONS,
    Edit as Edit,
    edit_table as edit_table,
    read_edits as read_edits,
)
from .edits.recording import add_edit as add_edit
