"""The pytest-jev command: one module per subcommand."""
