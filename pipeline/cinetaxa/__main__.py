"""`python -m cinetaxa`."""

from cinetaxa.cli.main import program

raise SystemExit(program())
