"""`python -m cinetaxa`."""

from cinetaxa.cli.main import main

raise SystemExit(main())
