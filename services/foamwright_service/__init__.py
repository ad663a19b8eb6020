"""The Foamwright service: problems, the OpenFOAM runner, store, gateway, workers and CLI."""
