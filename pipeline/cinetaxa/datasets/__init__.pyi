from .building.ids import coded_ids as coded_ids, natural_order as natural_order
from .building.values import plain_text as plain_text, read_numbers as read_numbers
from .dataset import Dataset as Dataset, PreprocessingStep as PreprocessingStep
from .editions import CITATION as CITATION, EDITIONS as EDITIONS, Edition as Edition
from .load import load_dataset as load_dataset
from .locating.data_files import data_files as data_files
from .own_ratings import OwnRatings as OwnRatings, read_own_ratings as read_own_ratings
from .preprocessing import preprocess as preprocess
from .reading.columns import CATALOGUE_COLUMNS as CATALOGUE_COLUMNS, TAGGING_COLUMNS as TAGGING_COLUMNS
from .reading.headers import (
    HEADER_SEARCH_LINES as HEADER_SEARCH_LINES,
    TableLayout as TableLayout,
    find_header as find_header,
)
from .reading.row_locator import RowLocator as RowLocator
from .reading.rows import read_ids as read_ids, read_rows as read_rows, read_table as read_table
from .reading.sheets import text_lines as text_lines
from .sample import write_sample as write_sample
from .scales import Scale as Scale
from .tag_files import read_taggings as read_taggings, read_viewing as read_viewing
from .titles.keys import title_key as title_key, title_words as title_words
from .titles.parsing import YEAR as YEAR, parse_title as parse_title, trailing_year as trailing_year
from .titles.search import find_item as find_item
from .xmltv.guide import Programme as Programme, is_guide as is_guide, read_guide as read_guide
