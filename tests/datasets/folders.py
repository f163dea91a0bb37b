"""Small data sets on disk."""

from pathlib import Path

from cinetaxa.datasets import load_dataset

MOVIES = (
    'movieId,title,genres\n1,Alien (1979),Horror|Sci-Fi\n2,"Matrix, The (1999)",Sci-Fi\n3,Amélie (2001),\n'
)


def write(folder, **files):
    """`movies_csv="..."` writes movies.csv."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        data = content if isinstance(content, bytes) else content.encode()
        (folder / name.replace("_", ".")).write_bytes(data)
    return folder


def read(data, **options):
    return load_dataset(data, downloads=Path("never-used"), **options)


def load(folder, **files):
    """The given files beside a catalogue of three films."""
    return read(write(folder, **{"movies_csv": MOVIES} | files))


def rows(table):
    return list(table.astype(object).itertuples(index=False, name=None))
