"""The public kit for hooks: OpenFOAM's files, meshes, shapes and pictures."""
