"""The backup and restore of docs/cluster.md."""

import shutil
import subprocess

from tests.contract.gates import Gate
from tests.support import problems, servers


def test_a_backup_of_a_running_cluster_restores_answers_artefacts_and_the_queue(tmp_path):
    shelf = problems.sleeper(tmp_path / "problems").parent
    gate, programs = Gate(shelf, tmp_path / "ledger"), servers.programs()
    designs = gate.designs(2)
    with servers.cluster(tmp_path, [shelf], slots=1, lease_s=3) as site:
        gateway, database = site.gateway, site.gateway.settings["database"]
        [answered] = gateway.evaluate("sleeper", [[0, 7]])
        unfinished = gateway.submit("gate", designs)
        gate.reached(designs[0])
        dump = subprocess.check_output([programs / "pg_dump", "--format=custom", database])
        shutil.copytree(gateway.settings["data_dir"], tmp_path / "restored")
        gate.open(*designs)
        gateway.evaluate("sleeper", [[0, 8]])
        gateway.stop()

        restore = [programs / "pg_restore", "--clean", "--if-exists", "--single-transaction"]
        subprocess.run([*restore, "--dbname", database], input=dump, check=True)
        gateway.settings["data_dir"] = tmp_path / "restored"
        gateway.start()
        assert gateway.search(problem="sleeper") == [answered]
        assert gateway.http.get(f"/v1/evaluations/{answered['id']}/artefacts/log").is_success
        assert [[each["objective"]] for each in gateway.finished(unfinished)] == designs
        assert gateway.evaluate("sleeper", [[0, 9]])[0]["objective"] == 9
