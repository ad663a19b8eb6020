from tests.cluster import storm


def test_nothing_is_lost_or_changed_when_every_kind_of_process_is_killed(tmp_path):
    happened, harm = storm.run(tmp_path, evaluations=72, real=6, kills=1, seed=1, lease_s=5)
    assert (happened["evaluations"], happened["solved by OpenFOAM"]) == (72, 6)
    assert happened["infeasible"]
    assert happened["accidents with work under way"]
    assert harm == dict.fromkeys(harm, 0)
