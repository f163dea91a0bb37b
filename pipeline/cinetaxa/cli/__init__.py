"""The command line. It parses, calls and prints; heavy modules are imported inside commands."""
