import csv
import io
import json

import openpyxl
import pandas
import pytest

from foamwright import Evaluation, FileError, Results, Variable
from foamwright.designs import to_rows
from foamwright.files.designs import read_designs
from foamwright.model import Variables

FORMATS = ["csv", "tsv", "jsonl", "json", "parquet", "xlsx"]
DESIGNS = [[0.1 + 0.2, 3, "=glass"], [8.0, 8, 0], [5e-324, 0, "steel"]]
TAG = '=HYPERLINK("x"), ζ'


@pytest.fixture
def results(client):
    return client.problem("mixed", tag=TAG).evaluate_many(DESIGNS)


@pytest.mark.parametrize("suffix", FORMATS)
def test_export_feeds_back_in_bit_for_bit(client, results, tmp_path, suffix):
    results.save(path := tmp_path / f"results.{suffix}")
    assert client.problem("mixed").read_designs(path) == DESIGNS


def test_tables_keep_every_digit_of_the_answers(client, results, tmp_path):
    results.save(tmp_path / "r.csv")
    results.save(tmp_path / "r.parquet")
    from_csv = pandas.read_csv(
        tmp_path / "r.csv", converters={"objective": lambda t: float(t or "nan")}
    )
    for frame in (from_csv, pandas.read_parquet(tmp_path / "r.parquet"), results.to_dataframe()):
        assert frame["objective"][0] == results[0].objective == 10 - (0.1 + 0.2 - 2) ** 2 - 5
        assert frame["feasible"].tolist() == [True, False, True]
        assert pandas.isna(frame["mass"][1])
    assert json.loads(from_csv["field"][0]) == results[0].outputs["field"]
    again = client.problem("mixed").evaluate_many(results.to_dataframe())
    assert [r.objective for r in again] == [r.objective for r in results]


def test_table_tells_the_versions_of_an_edited_problem_apart(client, results):
    assert set(results.to_dataframe()["fingerprint"]) == {client.problem("mixed").fingerprint}


def test_text_cannot_run_as_a_formula_and_numbers_stay_numbers(results, tmp_path):
    results.save(tmp_path / "r.csv")
    first, _, last = csv.DictReader(io.StringIO((tmp_path / "r.csv").read_text("utf-8")))
    assert (first["tag"], first["material"], last["gain"]) == (f"'{TAG}", "'=glass", "-3.0")
    results.save(tmp_path / "r.xlsx")
    header, first, *_ = openpyxl.load_workbook(tmp_path / "r.xlsx").active.rows
    cells = {h.value: (c.value, c.data_type) for h, c in zip(header, first, strict=True)}
    assert (cells["tag"], cells["length"]) == ((TAG, "s"), (0.1 + 0.2, "n"))


@pytest.mark.parametrize("suffix", FORMATS)
def test_awkward_names_and_options_survive(tmp_path, suffix):
    variables = [
        Variable("iterations", "integer", 0, 99),
        Variable("ID", "continuous", 0, 9),
        Variable("blades", "categorical", 0, 2, ("1", "2", "4")),
    ]
    variables = Variables(variables)
    designs = to_rows([[7, 0.5, 1], [8, 1.5, "1"]], variables)
    assert designs == [[7, 0.5, "2"], [8, 1.5, "1"]]
    facts = {"iterations": 50, "outputs": {"ID": 3.0}, "variables": [v.name for v in variables]}
    results = Results(
        Evaluation(id="a1", problem="p", design=d, fidelity="standard", state="done", **facts)
        for d in designs
    )
    results.save(path := tmp_path / f"r.{suffix}")
    assert read_designs(path, variables) == designs
    assert to_rows(results.to_dataframe(), variables) == designs


@pytest.mark.parametrize("suffix", FORMATS)
def test_no_results_is_still_a_file(tmp_path, suffix):
    Results().save(tmp_path / f"r.{suffix}")
    assert [path.name for path in tmp_path.iterdir()] == [f"r.{suffix}"]


@pytest.mark.parametrize(("name", "words"), [("r.ods", r"\.csv"), ("absent/r.csv", "missing")])
def test_unwritable_target_is_explained(tmp_path, name, words):
    with pytest.raises(FileError, match=words):
        Results().save(tmp_path / name)
