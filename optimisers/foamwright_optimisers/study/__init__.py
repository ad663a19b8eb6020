"""Studies: methods × seeds × problems, in parallel and resumable."""

from foamwright_optimisers.study.plan import Job, Study, load_study
from foamwright_optimisers.study.runner import finished_runs, run_study

__all__ = ["Job", "Study", "finished_runs", "load_study", "run_study"]
