from .dataset import Dataset as Dataset, Scale as Scale
