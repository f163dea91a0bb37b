"""One module for each export format.

A format has two functions. `notes(contents)` yields what its loader will drop or change, and raises
`InputError` if the data cannot take the format. `write(contents, folder)` writes its files.
"""
