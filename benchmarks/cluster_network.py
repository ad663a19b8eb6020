"""A worker on a host of its own returns results and artefacts, and recovers from partitions.

    sudo .venv/bin/python -m benchmarks.cluster_network

It needs root and iproute2. The two hosts are new network namespaces, joined to each other and to
nothing else. The worker sees none of the gateway's folders. A partition drops packets silently.
"""

import contextlib
import ctypes
import io
import os
import subprocess
import tarfile
import tempfile
import time
from pathlib import Path

from foamwright_service.foam import installation
from foamwright_service.places import cache_dir
from tests.support import problems, servers
from tests.support.processes import until

NEAR, FAR, HOST = "10.77.0.1", "10.77.0.2", f"foamwright-{os.getpid()}"
CLONE_NEWNET = 0x40000000


def ip(*commands):
    for command in commands:
        subprocess.run(["ip", *command.split()], check=True)


@contextlib.contextmanager
def two_hosts():
    assert ctypes.CDLL(None).unshare(CLONE_NEWNET) == 0
    # In our new namespace only: a closed connection is soon forgotten, as after a long outage.
    Path("/proc/sys/net/ipv4/tcp_orphan_retries").write_text("1")
    ip(f"netns add {HOST}")
    try:
        ip("link add switch type bridge", f"link add near type veth peer far netns {HOST}")
        ip("link set near master switch up", "link set lo up", "link set switch up")
        ip(f"address add {NEAR}/24 dev switch", f"-n {HOST} address add {FAR}/24 dev far")
        ip(f"-n {HOST} link set far up", f"-n {HOST} link set lo up")
        yield
    finally:
        ip(f"netns delete {HOST}")


@contextlib.contextmanager
def partition(seconds):
    ip("link set near nomaster")
    ends = time.monotonic() + seconds
    yield
    time.sleep(max(0, ends - time.monotonic()))
    ip("link set near master switch")


def far_worker(site):
    """Empty file systems cover the gateway's folder, and this machine's copies of problems."""
    (copies := cache_dir() / "problems").mkdir(parents=True, exist_ok=True)
    hide = 'mount -t tmpfs none "$0" && mount -t tmpfs none "$1" && shift && exec "$@"'
    prefix = ["ip", "netns", "exec", HOST, "sh", "-c", hide, site.folder, copies]
    return site.add_worker(prefix=prefix, TMPDIR=site.folder)


def results_and_artefacts(site, shelf):
    [found] = site.gateway.evaluate("channel", [[0.1, 0.01]])
    assert found["objective"] == problems.solve(shelf / "channel", [0.1, 0.01]).objective
    url = f"/v1/evaluations/{found['id']}/artefacts"
    files = {n: site.gateway.http.get(f"{url}/{n}").raise_for_status() for n in found["artefacts"]}
    with tarfile.open(fileobj=io.BytesIO(files["case.tar.gz"].content)) as case:
        assert "case/system/controlDict" in case.getnames()
    print(f"It gave the bits of a direct solve, and {', '.join(files)}.")


def short_partition(site):
    [sent] = site.gateway.submit("sleeper", [[2, 1]])
    until(lambda: len(site.workers[0].events("attempt started")) == 2)
    with partition(4):
        pass
    [found] = site.gateway.finished([sent])
    assert (found["objective"], found["attempts"]) == (1, 1)
    print("4 s apart: the answer arrived, with no second attempt.")


def long_partition(site, far):
    sent = site.gateway.submit("sleeper", [[3, 4]])
    until(lambda: len(far.events("attempt started")) == 3)
    with partition(30):
        near = site.add_worker()
        [found] = site.gateway.finished(sent)
        assert (found["objective"], found["attempts"]) == (4, 2)
        near.stop()
        until(lambda: not site.gateway.workers())
    took_s = back_at_work(site, 2)
    assert [each["used"] for each in far.events("attempt reported")][-2:] == [False, True]
    assert site.gateway.finished(sent) == [found]
    print(f"30 s apart: its late answer was ignored. Back in {took_s:.1f} s.")


def partition_while_redis_restarts(site):
    """The far end never hears that its connection was closed."""
    with partition(20):
        until(lambda: not site.gateway.workers())
        site.redis.kill()
        site.redis.start()
    print(f"20 s apart, while Redis restarted. Back in {back_at_work(site, 3):.1f} s.")


def back_at_work(site, label):
    began = time.monotonic()
    [found] = site.gateway.evaluate("sleeper", [[0, label]])
    assert found["objective"] == label, found
    until(lambda: site.workers[0].events("attempt reported")[-1]["used"])
    return time.monotonic() - began


def main():
    servers.programs(), installation.default()  # while there is a network
    with tempfile.TemporaryDirectory() as temporary, two_hosts():
        shelf = (folder := Path(temporary)) / "problems"
        problems.channel(shelf), problems.sleeper(shelf)
        with servers.cluster(folder, [shelf], 0, host=NEAR, cache_dir=folder / "cache") as site:
            far = far_worker(site)
            results_and_artefacts(site, shelf)
            short_partition(site)
            long_partition(site, far)
            partition_while_redis_restarts(site)


if __name__ == "__main__":
    main()
