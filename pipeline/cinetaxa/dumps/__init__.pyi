from .slicing import Problem as Problem, SliceReport as SliceReport, slice_dumps as slice_dumps
