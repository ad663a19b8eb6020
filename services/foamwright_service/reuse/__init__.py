"""What does not change between designs is made once: meshes, and copies of large files."""
