"""Studies: methods × seeds × problems, in parallel and resumable."""

from foamwright_optimisers.study.folder import finished_runs
from foamwright_optimisers.study.plan import Job, Study
from foamwright_optimisers.study.runner import UnfinishedRuns, run_study
from foamwright_optimisers.study.study_file import load_study

__all__ = ["Job", "Study", "UnfinishedRuns", "finished_runs", "load_study", "run_study"]
