"""The published methods and the baselines, one to a file."""
