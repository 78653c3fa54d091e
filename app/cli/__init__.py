"""The `meltscope` command."""
