"""The built-in problems: a folder each, in the same form as a user's own."""
