import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from foamwright.errors import DesignError, RequestError
from foamwright_service.cli import options
from foamwright_service.cli.session import open_client

if TYPE_CHECKING:
    from foamwright import Problem


def command(
    name: options.ProblemName,
    typed: Annotated[
        list[str] | None,
        Option(
            "--design",
            metavar="VALUES",
            help="Such as 0.1,open or x=0.1,slot=open. May be repeated.",
        ),
    ] = None,
    files: Annotated[
        list[Path] | None,
        Option(
            "--designs",
            metavar="FILE",
            help="CSV, TSV, .xlsx, JSON, JSON Lines, .npy or Parquet; - is standard input.",
        ),
    ] = None,
    sample: Annotated[
        int | None, Option(metavar="N", min=1, help="This many random admissible designs.")
    ] = None,
    seed: Annotated[int, Option(metavar="S", min=0, help="The seed for --sample.")] = 0,
    fidelity: options.Fidelity = None,
    timeout_s: Annotated[
        float | None, Option("--timeout", metavar="SECONDS", help="The CPU limit for each solve.")
    ] = None,
    tag: options.Tag = None,
    fresh: Annotated[bool, Option("--fresh", help="Solve again what is stored.")] = False,
    output: options.Output = None,
    as_json: options.Json = False,
    as_value: Annotated[
        bool, Option("--value", help="Print only the objectives, a line for each design.")
    ] = False,
    penalty: Annotated[
        float | None,
        Option(metavar="Y", help="What --value prints for an infeasible design. Default: ±inf."),
    ] = None,
    url: options.Url = None,
    token: options.Token = None,
    workers: options.Workers = None,
    data_dir: options.DataDir = None,
    problems: options.Problems = None,
) -> None:
    """Evaluate designs, or else the problem's example."""
    from foamwright.files import export

    if sum(map(bool, (typed, files, sample))) > 1:
        raise RequestError("Give only one of --design, --designs and --sample.")
    if as_json and as_value:
        raise RequestError("Give only one of --json and --value.")
    if penalty is not None and not as_value:
        raise RequestError("--penalty applies only to --value.")
    if output:
        export.writer_for(output)
        if output.resolve() in [file.resolve() for file in files or ()]:
            raise RequestError(f"--output would overwrite the designs in {output}. Name another.")
    with open_client(url, token, workers, data_dir, problems) as client:
        from foamwright.results import Results, in_order
        from foamwright_service.cli import answers, display

        problem = client.problem(name, timeout_s=timeout_s, tag=tag, penalty=penalty)
        designs = problem.sample(sample, seed) if sample else _designs(problem, typed, files)
        problem.info.penalised(penalty, math.inf)  # A penalty that cannot serve is refused now.
        queued = problem.submit(designs, fidelity=fidelity, fresh=fresh)
        results = Results()
        is_brief = as_json or as_value
        with display.progress_bar(f"Evaluating {name}") as report:
            for each in in_order(queued, client.as_completed(queued, progress=report)):
                results.append(each)
                if as_json:
                    print(export.json_line(each), flush=True)
                elif as_value:
                    print(answers.value(problem, each), flush=True)
                elif len(queued) > 1:
                    print(answers.row(problem, len(results), each), flush=True)
        if not is_brief:
            print(answers.summary(problem, results), flush=True)
        if output:
            results.save(output)
        results.check()


def _designs(problem: "Problem", typed: list[str] | None, files: list[Path] | None) -> list[Any]:
    from foamwright.files.designs import parse_design, read_designs
    from foamwright.files.export import WRITERS

    designs = []
    for text in typed or ():
        try:
            designs.append(parse_design(text, problem.variables))
        except DesignError as error:
            is_file = Path(text).suffix.lower() in (*WRITERS, ".npy")
            remedy = "A file goes after --designs." if is_file else error.detail
            raise RequestError(f"--design {text!r}: {remedy}") from None
    for file in files or ():
        designs += read_designs(sys.stdin.buffer if str(file) == "-" else file, problem.variables)
    return designs or [problem.example]
