from .slicing import SliceReport as SliceReport, slice_dumps as slice_dumps
