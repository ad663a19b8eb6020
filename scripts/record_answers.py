"""Records the answers that tests/known_answers expects, after a revision has been raised.

    .venv/bin/python -m scripts.record_answers [SAMPLE ...]

An answer that has moved within one revision is refused: users' stored answers would mix with it.
"""

import json
import sys

from tests.known_answers.samples import SAMPLES, differences


def record(sample):
    """Whether the sample's answer is now on record."""
    now = sample.solved()
    if sample.path.exists():
        then = sample.on_record()
        if then["revision"] == now["revision"]:
            moved = differences(then, now)
            print(f"{sample.name}: {'; '.join(moved)[:300] or 'unchanged'}")
            return not moved
    sample.path.write_text(json.dumps(now) + "\n")
    print(f"{sample.name}: recorded for {now['revision']}")
    return True


wanted = [sample for sample in SAMPLES if sample.name in sys.argv or len(sys.argv) == 1]
refused = [sample.name for sample in wanted if not record(sample)]
if refused:
    sys.exit(f"Raise the revision first, since these have moved: {', '.join(refused)}")
