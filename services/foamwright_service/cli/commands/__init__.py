"""One module for each command: it defines `command`, and imports anything heavy inside it."""
