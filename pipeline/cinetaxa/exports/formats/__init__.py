"""One module for each export format.

A format has two functions. `notes(contents)` yields what its loader will drop or change, and raises
`InputError` if the data cannot take the format. `write(contents, folder)` writes its files. The constant
`HOLDS_RATINGS` says whether they hold ratings, and so whether the export needs the users' ids.
"""
