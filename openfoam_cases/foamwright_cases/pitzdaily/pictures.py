"""Pictures of a design."""
