"""One module a command, each with a Typer `app`.

All are imported for `--help`, so they reach the library through the lazy `ridgematch` names only.
"""
