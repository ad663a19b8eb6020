import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from foamwright.errors import RequestError, require_extra
from foamwright.replacing import replacing
from foamwright_service.cli import options
from foamwright_service.cli.session import open_client


def command(
    name: options.ProblemName,
    sample: Annotated[
        int, Option(metavar="N", min=0, help="First evaluate N uniform designs, always the same.")
    ] = 0,
    fidelity: options.Fidelity = None,
    tag: Annotated[
        str | None, Option(metavar="TEXT", help="Only evaluations with this tag; a sample gets it.")
    ] = None,
    limit: Annotated[int, Option(metavar="N", min=1, help="Only the latest N.")] = 20_000,
    html: Annotated[
        Path | None, Option(metavar="FILE", dir_okay=False, help="Also draw it in an HTML page.")
    ] = None,
    as_json: options.Json = False,
    url: options.Url = None,
    token: options.Token = None,
    workers: options.Workers = None,
    data_dir: options.DataDir = None,
    problems: options.Problems = None,
) -> None:
    """Explain why a problem's designs fail, from its stored evaluations."""
    require_extra("optimise", "This command", "sklearn", "matplotlib", "threadpoolctl")
    from foamwright_optimisers.feasibility import explain, stored_verdicts
    from foamwright_optimisers.report.failures import failure_section, failure_text
    from foamwright_optimisers.report.page import page
    from foamwright_service.cli.display import progress_bar

    fidelity = fidelity or "standard"
    with open_client(url, token, workers, data_dir, problems) as client:
        problem = client.problem(name, fidelity=fidelity, tag=tag)
        if fidelity not in problem.fidelities:
            known = ", ".join(problem.fidelities)
            raise RequestError(f"{name} has no fidelity {fidelity!r}. Choose from {known}.")
        if sample:
            with progress_bar(f"Sampling {name}") as report:
                problem.evaluate_many(problem.sample(sample, seed=0), progress=report)
        verdicts = stored_verdicts(problem, fidelity, limit, tag)
    if not verdicts:
        tagged = f" with the tag {tag!r}" if tag else ""
        raise RequestError(
            f"The present version of {name} has no stored verdict at {fidelity}{tagged}. "
            "Evaluate some designs first, or add --sample 200."
        )
    explanation = explain(problem.info, verdicts)
    print(json.dumps(asdict(explanation)) if as_json else failure_text(explanation))
    if html:
        with replacing(html) as file:
            file.write(page("Why designs fail", {name: [failure_section(explanation)]}).encode())
