"""The `foamwright` command."""
