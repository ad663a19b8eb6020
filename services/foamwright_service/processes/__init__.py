"""Starting and ending the processes that solve. It knows nothing of OpenFOAM."""
