from .catalogue import CATALOGUE_COLUMNS as CATALOGUE_COLUMNS
from .cells import (
    as_text as as_text,
    coded_ids as coded_ids,
    natural_order as natural_order,
    plain_text as plain_text,
    read_numbers as read_numbers,
)
from .dataset import Dataset as Dataset
from .editions import CITATION as CITATION, EDITIONS as EDITIONS, Edition as Edition
from .headers import (
    HEADER_SEARCH_LINES as HEADER_SEARCH_LINES,
    TableLayout as TableLayout,
    find_header as find_header,
)
from .load import load_dataset as load_dataset, read_taggings as read_taggings
from .locate import data_files as data_files
from .origin import RowLocator as RowLocator
from .parts import taggings_part as taggings_part
from .sample import write_sample as write_sample
from .scales import Scale as Scale
from .tables import read_ids as read_ids, read_rows as read_rows, read_table as read_table
from .taggings import (
    TAGGING_COLUMNS as TAGGING_COLUMNS,
    as_strings as as_strings,
    build_taggings as build_taggings,
)
from .text import text_lines as text_lines
from .titles import (
    find_item as find_item,
    parse_title as parse_title,
    title_key as title_key,
    title_words as title_words,
    trailing_year as trailing_year,
)
from .xmltv import Programme as Programme, is_guide as is_guide, read_guide as read_guide
