from .dataset import Dataset as Dataset
from .editions import CITATION as CITATION, EDITIONS as EDITIONS, Edition as Edition
from .load import load_dataset as load_dataset, read_taggings as read_taggings
from .scales import Scale as Scale
from .tables import read_ids as read_ids, read_table as read_table
