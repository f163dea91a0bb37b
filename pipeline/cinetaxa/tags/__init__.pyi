from .clouds import item_clouds as item_clouds
from .folding import Folding as Folding, fold as fold
