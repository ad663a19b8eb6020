"""Design files in, result files out."""
