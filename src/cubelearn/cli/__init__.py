"""The command line. Each command's module imports only Typer at its top, so that `--help` is quick."""
