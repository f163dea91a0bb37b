"""The calls behind the commands that read what is in service, one module for each group of commands."""
