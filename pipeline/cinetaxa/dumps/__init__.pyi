from .slicer import SliceReport as SliceReport
from .slicing import slice_dumps as slice_dumps
