"""`python -m meltscope.app` is the `meltscope` command."""

from meltscope.app.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
