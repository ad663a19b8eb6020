"""Problems for the page's tests. None needs a solver."""

from tests.support import problems

MARKUP = "<b id=made>bold</b> & <i>"


def filled(shelf):
    problems.quick(shelf)
    problems.sleeper(shelf)
    wing(shelf)
    return shelf


def wing(shelf, name="wing"):
    """Two objectives, two limits and two operating points. A thick wing with a flap diverges."""
    toml = """
        python = "hooks.py"
        example = [0.1, 0.5, "plain"]
        variables.thickness = { lower = 0.05, upper = 0.25, unit = "m" }
        variables.camber = { lower = 0, upper = 1 }
        variables.edge = { options = ["plain", "flap", "slat"] }
        settings.angle = 2
        points.cruise = { angle = 2 }
        points.climb = { angle = 6 }
        outputs.drag = { unit = "N" }
        outputs.lift = { unit = "N" }
        objective.minimise = "drag[cruise]"
        objective.maximise = "thickness"
        objective.subject_to = ["lift[climb] >= 1", "drag[climb] <= 9"]
    """
    hooks = """
        from foamwright_service.casekit import Infeasible

        def measure(values):
            if values["thickness"] > 0.2:
                raise Infeasible("diverged", "It is too thick.")
            lift = values["camber"] + values["angle"] / 10
            return {"lift": lift, "drag": 10 * values["thickness"] + lift}
    """
    return problems.write(shelf / name, {"problem.toml": toml, "hooks.py": hooks})


def awkward(shelf, name):
    """Long names, large values in narrow ranges, and arrays."""
    toml = """
        python = "hooks.py"
        variables.cells = { lower = 1, upper = 9e7, kind = "integer" }
        variables.pressure = { lower = 101325, upper = 101326 }
        variables.road = { options = ["Straße", "Weg"] }
        outputs.the_pressure_at_the_inlet = { unit = "Pa" }
        outputs.pair = { unit = "Pa" }
        outputs.grid = { unit = "m/s" }
        objective.minimise = "-1000 * pressure"
    """
    hooks = """
        def measure(values):
            p, grid = values["pressure"], [[1, 2, 3], [4, 5, 6.5]]
            return {"the_pressure_at_the_inlet": p, "pair": [p, 1234567.8], "grid": grid}
    """
    return problems.write(shelf / name, {"problem.toml": toml, "hooks.py": hooks})


def marked(shelf):
    """Markup wherever a user's text can be."""
    toml = f"""
        description = "{MARKUP}"
        openfoam = "none"
        steps = ["echo '{MARKUP}' {{{{kind}}}}"]
        variables.kind = {{ options = ["{MARKUP}", "plain"] }}
        variables.size = {{ lower = 0, upper = 9, unit = "{MARKUP}" }}
        constraints = ["size <b"]
        settings.b = 5
        objective.minimise = "size"
        objective.subject_to = ["size <=b"]
    """
    return problems.write(shelf / "marked", {"problem.toml": toml})
