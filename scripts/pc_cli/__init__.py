"""The `pc-gym` command: one file a subcommand."""
