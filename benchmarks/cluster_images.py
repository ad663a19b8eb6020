"""Builds both images with buildah, and solves through them as docker-compose.yml would.

    sudo .venv/bin/python -m benchmarks.cluster_images --work /var/tmp/foamwright-images

It needs root, buildah, mmdebstrap and iproute2, but no Docker engine and no image registry:

- The base image is an mmdebstrap root that trusts this machine's certificate authorities.
- Our three services get the commands, environment and mounts that `docker compose config` prints.
  A volume is a folder. All share one network namespace, which has no way out.
- Redis and PostgreSQL are conda-forge's, with the generated configuration and password.
"""

import argparse
import contextlib
import ctypes
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

import foamwright
from tests.support import problems, servers
from tests.support.processes import until

ROOT = Path(__file__).parents[1]
CLONE_NEWNET = 0x40000000


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


class Buildah:
    """With a store of its own, so that the stand-in is never taken for Debian's image."""

    def __init__(self, work, driver):
        self.work = work
        self.command = ["buildah", f"--root={work}/store", f"--runroot={work}/run"]
        self.command += [f"--storage-driver={driver}"]

    def __call__(self, *words):
        return output(*self.command, *words)

    def stand_in_for(self, name):
        if f"/{name}" in self("images", "--format={{.Name}}:{{.Tag}}"):
            return
        if not (root := self.work / "debian.tar").exists():
            output("mmdebstrap", "--variant=minbase", "trixie", root)
        container = self("from", "scratch")
        self("add", container, root, "/")
        self("add", container, *["/usr/local/share/ca-certificates/"] * 2)
        self("config", "--env=SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt", container)
        self("commit", "--rm", "--format=docker", container, name)

    def build(self, name, build):
        dockerfile = Path(build["context"], build["dockerfile"])
        self.stand_in_for(re.search(r"^FROM (\S+)", dockerfile.read_text(), re.MULTILINE)[1])
        options = ["--isolation=chroot", "--pull-never", "--layers", "--format=docker"]
        options += [f"--file={dockerfile}", f"--target={build['target']}", f"--tag={name}"]
        subprocess.run([*self.command, "build", *options, build["context"]], check=True, stdout=2)


class Container(servers.Process):
    def __init__(self, buildah, folder, name, config):
        super().__init__(folder / name)
        self.buildah, self.service = buildah, config["services"][name]
        image = f"foamwright-{self.service['build']['target']}"
        self.image = json.loads(buildah("inspect", "--type=image", image))["Docker"]["config"]
        hosts = [f"--add-host={host}:127.0.0.1" for host in config["services"]]
        self.name = buildah("from", "--pull-never", *hosts, image)
        self.options = [f"--cap-drop={each}" for each in self.service["cap_drop"]]
        self.options += [f"--env={k}={v}" for k, v in self.service.get("environment", {}).items()]
        for mount in self.service["volumes"]:
            source = folder / mount["source"]
            if not source.exists():  # Docker gives a new volume the owner that it has in the image
                owner = Path(buildah("mount", self.name) + mount["target"]).stat()
                source.mkdir()
                os.chown(source, owner.st_uid, owner.st_gid)
            mode = "ro" if mount.get("read_only") else "rw"
            self.options.append(f"--volume={source}:{mount['target']}:{mode}")

    def inside(self, *words, options=()):
        run = [*self.buildah.command, "run", "--isolation=chroot", *options]
        return [*run, self.name, "--", *words]

    def start(self):
        words = [*self.image["Entrypoint"], *(self.service["command"] or self.image["Cmd"])]
        self.spawn(self.inside(*words, options=self.options))
        return self

    def is_healthy(self):
        check = self.inside(*self.image["Healthcheck"]["Test"][1:], options=self.options)
        return subprocess.run(check, capture_output=True).returncode == 0

    def stop(self):
        """As Docker does: SIGTERM to the init process."""
        if self.process.poll() is None:
            next(each for each in self.family() if each.name() == "tini").terminate()
        return self.process.wait(120)


def start_databases(stack, folder, services):
    def on_host(text):
        return text.replace("/secrets/worker", f"{folder}/worker-secrets").replace("$$", "$")

    path = {"PATH": f"{servers.programs()}:{os.defpath}"}
    redis = servers.Process(folder / "redis")
    redis.spawn(list(map(on_host, services["redis"]["command"])), env=path, cwd=redis.folder)
    stack.callback(redis.stop)
    password = (folder / "postgres-secrets/password").read_text().strip()
    postgres = servers.Postgres(folder / "postgres", port=5432, password=password)
    stack.enter_context(postgres).new_database(services["postgres"]["environment"]["POSTGRES_USER"])
    for name in ("redis", "postgres"):
        kind, *check = map(on_host, services[name]["healthcheck"]["test"])
        until(lambda c=check, k=kind: not subprocess.call(c, shell=k == "CMD-SHELL", env=path))


def add_problem_that_compiles(shelf):
    case = problems.channel(shelf) / "case"
    with (case / "constant/transportProperties").open("a") as file:
        file.write('unused #calc "2*3";\n')


def try_cluster(buildah, folder, config):
    with contextlib.ExitStack() as stack:
        with Container(buildah, folder, "secrets", config) as once:
            assert once.process.wait(60) == 0, once.log.read_text()
        start_databases(stack, folder, config["services"])
        gateway, worker = (Container(buildah, folder, n, config) for n in ("gateway", "worker"))
        for container in (gateway, worker):
            assert not container.is_healthy()
            stack.enter_context(container).wait_for(container.is_healthy)
            user = next(each for each in container.family() if each.name() == "tini").uids().real
            print(f"{container.folder.name}: healthy, as user {user}")
            assert user != 0
        token = output(*gateway.inside("cat", "/secrets/gateway/token", options=gateway.options))
        with foamwright.connect("http://localhost:8000", token) as client:
            pitzdaily = client.problem("pitzdaily")
            found = pitzdaily.evaluate(pitzdaily.example)
            print(f"pitzdaily: {found.reason}, {found.objective!r}, with {found.artefacts}")
            assert found.feasible
            channel = client.problem("channel")
            assert channel.evaluate(channel.example).feasible
            print("A mounted problem that uses #calc: converged")
        assert (worker.stop(), gateway.stop()) == (0, 0)
    return pitzdaily, found.objective


def try_docker_call(new_worker, pitzdaily, objective):
    def call(design, *options):
        worker = new_worker()
        words = [*worker.image["Entrypoint"], "./dockerCall.sh", "PitzDaily"]
        command = worker.inside(*words, ",".join(map(str, design)), options=options)
        run = subprocess.run(command, capture_output=True, text=True)
        print("dockerCall.sh", *options, f"gave {run.stdout!r} and status {run.returncode}")
        print(run.stderr, end="")
        return float(run.stdout), run.returncode

    assert call(pitzdaily.example, "--user=1234:1234") == (objective, 0)
    assert call(pitzdaily.example) == (objective, 0)
    assert call(pitzdaily.lower) == (1, 0)
    assert call([1, 2]) == (1, 2)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--work", type=Path, required=True, help="keeps the layers between runs")
    parser.add_argument("--driver", default="overlay", help="or vfs, which is slower")
    arguments = parser.parse_args()
    (work := arguments.work.resolve()).mkdir(parents=True, exist_ok=True)
    buildah = Buildah(work, arguments.driver)
    with tempfile.TemporaryDirectory(dir=work) as temporary:
        (folder := Path(temporary)).chmod(0o755)
        add_problem_that_compiles(folder / "problems")
        config = servers.compose_config(problems=folder / "problems")
        for name in ("gateway", "worker"):
            buildah.build(config["services"][name]["image"], config["services"][name]["build"])
        print(buildah("images", "--format={{.Name}}: {{.Size}}", "--filter=reference=foamwright-*"))
        assert ctypes.CDLL(None).unshare(CLONE_NEWNET) == 0
        output("ip", "link", "set", "lo", "up")
        try:
            solved = try_cluster(buildah, folder, config)
            try_docker_call(lambda: Container(buildah, folder, "worker", config), *solved)
        finally:
            buildah("rm", "--all")


if __name__ == "__main__":
    main()
