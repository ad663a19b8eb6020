import os

from hypothesis import HealthCheck, settings

for library in ("OMP", "OPENBLAS"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")
for name in ("URL", "TOKEN", "DATA_DIR"):
    os.environ.pop(f"FOAMWRIGHT_{name}", None)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
