"""The environment that keeps NumPy to one thread."""

# More threads would oversubscribe the cores, and could change a result's last bits.
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
