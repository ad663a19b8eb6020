"""Free-form deformation of a case's own mesh or surface: the `[shapes]` of `problem.toml`.

spec        what the user declares, and the variables that follow from it
boundary    the undeformed geometry
lattice     from control points to a displacement anywhere
anchors     what keeps fixed, symmetry and cyclic patches valid
measures    volume, area and thickness
quality     whether a moved mesh is still sound
shape       one declaration on one geometry
geometries  the shapes on one mesh or surface, and its saved baseline
deformation what an attempt does with a problem's shapes
drafting    a first lattice for a case

Only `spec` is imported for a problem without shapes, so that SciPy stays out of start-up.
"""
