"""The gas distribution system of an electrostatic precipitator: a reconstruction."""
