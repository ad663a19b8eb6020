"""Real servers for tests and benchmarks: a gateway, workers, Redis and PostgreSQL.

    with cluster(folder, problems=[...]) as site:      # or embedded(...)
        site.gateway.http.get("/v1/workers")
        site.redis.kill(); site.redis.start()           # any of them, on the same port

Redis, PostgreSQL and Compose are fetched from conda-forge on first use. All listen on loopback,
unless given another `host`, and none outlives the process that started it, however that ends.
"""

import contextlib
import functools
import json
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import httpx
import psutil

from foamwright_service.foam import conda
from tests.support.processes import until

ROOT = Path(__file__).parents[2]
LOCK = Path(__file__).with_name("servers.lock")
FOAMWRIGHT = [sys.executable, "-m", "foamwright_service.cli"]


@functools.cache
def programs():
    """Root installs them outside its home, since PostgreSQL must run as somebody else."""
    if os.geteuid() != 0:
        return conda.install(LOCK) / "bin"
    with mock.patch.dict(os.environ, FOAMWRIGHT_CACHE_DIR="/var/cache/foamwright"):
        return conda.install(LOCK) / "bin"


def compose_config(*overrides, **settings):
    """What `docker compose config` makes of docker-compose.yml, which needs no engine."""
    files = [f"--file={ROOT / name}" for name in ("docker-compose.yml", *overrides)]
    command = [programs() / "docker-compose", *files, "config", "--format=json"]
    return json.loads(subprocess.check_output(command, env=environment(**settings)))


def free_port(host="127.0.0.1"):
    with socket.create_server((host, 0)) as probe:
        return probe.getsockname()[1]


def environment(**settings):
    """`lease_s=2` becomes FOAMWRIGHT_LEASE_S; a name in capitals stays as it is."""
    names = {name if name.isupper() else f"FOAMWRIGHT_{name.upper()}": name for name in settings}
    given = {key: str(settings[name]) for key, name in names.items() if settings[name] is not None}
    return os.environ | given


class Process:
    """A program that can be started, stopped, killed and started again."""

    stop_signal = signal.SIGTERM

    def __init__(self, folder):
        self.folder, self.process, self._guard = Path(folder), None, None
        self.folder.mkdir(parents=True, exist_ok=True)
        self.log = self.folder / "log"

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_):
        try:
            self.stop()
        finally:
            self.kill()

    def spawn(self, command, **options):
        with self.log.open("ab") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.process = subprocess.Popen(command, start_new_session=True, **streams | options)
        script = ["/bin/sh", "-c", 'read -r _ || kill -9 "$0"', str(self.process.pid)]
        self._guard = subprocess.Popen(script, stdin=subprocess.PIPE, start_new_session=True)

    def wait_for(self, condition):
        def holds():
            assert self.process.poll() is None, f"it exited:\n{self.log.read_text()[-3000:]}"
            return condition()

        return until(holds, 120)

    def stop(self):
        return self._end(self.stop_signal)

    def kill(self):
        """SIGKILL, to the main process alone: the rest must end by themselves."""
        return self._end(signal.SIGKILL)

    def family(self):
        main = psutil.Process(self.process.pid)
        return [main, *main.children(recursive=True)]

    def events(self, name):
        """The structured log lines of this kind."""
        lines = self.log.read_text().split("\n")[:-1]
        records = [json.loads(line) for line in lines if line.startswith("{")]
        return [record for record in records if record["event"] == name]

    def _end(self, number):
        if self.process is None:
            return None
        self.process.send_signal(number)
        status = self.process.wait(120)
        if self._guard.returncode is None:
            self._guard.communicate(b"\n")
        return status


class Gateway(Process):
    """`foamwright serve`. Keyword arguments are its settings. `http` is a client with its token."""

    def __init__(self, folder, problems=(), **settings):
        super().__init__(folder)
        self.settings = {"port": 0, "data_dir": self.folder / "data", **settings}
        self.settings["problems"] = os.pathsep.join(map(str, problems))
        self.token = settings.get("token")
        self._clients = contextlib.ExitStack()

    def __exit__(self, *details):
        with self._clients:
            super().__exit__(*details)

    def start(self):
        reading, writing = os.pipe()
        command = [*FOAMWRIGHT, "serve", "--ready-fd", str(writing)]
        self.spawn(command, env=environment(**self.settings), pass_fds=[writing])
        os.close(writing)
        with os.fdopen(reading) as ready:
            self.url = ready.readline().strip()
        assert self.url, self.log.read_text()
        self.settings["port"] = httpx.URL(self.url).port
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        self.http = httpx.Client(base_url=self.url, headers=headers, timeout=180, trust_env=False)
        self._clients.callback(self.http.close)
        return self

    def submit(self, problem, designs, wait_s=0, key=None, **fields):
        body = {"problem": problem, "designs": designs, **fields}
        headers = {"Idempotency-Key": key} if key else {}
        reply = self.http.post(f"/v1/evaluations?wait_s={wait_s}", json=body, headers=headers)
        assert reply.status_code == 200, reply.text
        return reply.json()["evaluations"]

    def evaluate(self, problem, designs, **fields):
        return self.submit(problem, designs, wait_s=120, **fields)

    def get(self, evaluation, wait_s=0):
        reply = self.http.get(f"/v1/evaluations/{evaluation['id']}?wait_s={wait_s}")
        return reply.raise_for_status().json()

    def finished(self, evaluations):
        return [self.get(each, wait_s=120) for each in evaluations]

    def cancel(self, evaluation):
        return self.http.delete(f"/v1/evaluations/{evaluation['id']}").raise_for_status().json()

    def search(self, **filters):
        reply = self.http.get("/v1/evaluations", params=filters)
        return reply.raise_for_status().json()["evaluations"]

    def workers(self):
        return self.http.get("/v1/workers").raise_for_status().json()["workers"]


class Worker(Process):
    """`foamwright worker`. `prefix` goes before the command, as `ip netns exec NAME` would."""

    def __init__(self, folder, gateway, prefix=(), **settings):
        super().__init__(folder)
        self.prefix, self.name = list(prefix), self.folder.name
        self.settings = {
            "gateway": gateway.url,
            "broker": gateway.settings["broker"],
            "worker_token": gateway.settings.get("worker_token"),
            "worker_name": self.name,
            "workers": 1,
            **settings,
        }

    def start(self, wait=True):
        before = len(self.events("worker ready")) if self.log.exists() else 0
        self.spawn([*self.prefix, *FOAMWRIGHT, "worker"], env=environment(**self.settings))
        if wait:
            self.wait_for(lambda: len(self.events("worker ready")) > before)
        return self

    def __exit__(self, *_):
        self.kill()  # a stop would wait for whatever it is solving


class Redis(Process):
    """It keeps nothing on disk, so a restart also empties it."""

    def __init__(self, folder, host="127.0.0.1", options=()):
        super().__init__(folder)
        self._options = dict(options)
        self.host, self.port, self._password = host, free_port(host), secrets.token_hex(8)
        self.url = f"redis://:{self._password}@{host}:{self.port}/0"

    def start(self):
        options = {"bind": self.host, "port": self.port, "requirepass": self._password, "save": ""}
        options |= self._options
        words = [str(word) for name, value in options.items() for word in (f"--{name}", value)]
        self.spawn([programs() / "redis-server", *words], cwd=self.folder)
        self.wait_for(self._answers)
        return self

    def client(self):
        import redis

        return redis.Redis.from_url(self.url, socket_timeout=30)

    def _answers(self):
        with contextlib.suppress(OSError), socket.create_connection((self.host, self.port), 5):
            return self.client().ping()
        return False


class Postgres(Process):
    """PostgreSQL refuses to run as root, so for root it runs as `nobody`, who cannot enter
    pytest's folders. Hence its files go in a temporary folder of their own."""

    stop_signal = signal.SIGINT

    def __init__(self, folder, host="127.0.0.1", durable=False, port=None, password=None):
        super().__init__(folder)
        self.host, self.port = host, port or free_port(host)
        self._password = password or secrets.token_hex(8)
        self.url = f"postgresql://foamwright:{self._password}@{host}:{self.port}/postgres"
        self._durable, self._home = durable, None

    def start(self):
        if not self._home:
            self._initialise()
        options = [f"listen_addresses={self.host}", f"port={self.port}", "unix_socket_directories="]
        options += ["shared_buffers=32MB", "jit=off", "dynamic_shared_memory_type=mmap"]
        options += [f"fsync={'on' if self._durable else 'off'}"]
        words = [word for option in options for word in ("-c", option)]
        self.spawn([programs() / "postgres", "-D", self._home / "data", *words], **self._as)
        self.wait_for(self._answers)
        return self

    def kill(self):
        """Every process of it, as when its container is killed."""
        family = self.family() if self.process and self.process.poll() is None else []
        for process in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        status = super().kill()
        until(lambda: not any(map(is_alive, family)))
        return status

    def new_database(self, name=None):
        import psycopg

        name = name or f"test_{secrets.token_hex(4)}"
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{self.url.rpartition('/')[0]}/{name}"

    def __exit__(self, *_):
        super().__exit__()
        shutil.rmtree(self._home)

    def _initialise(self):
        is_root = os.geteuid() == 0
        self._home = Path(
            tempfile.mkdtemp(prefix="foamwright-pg-", dir="/tmp" if is_root else None)
        )
        (secret := self._home / "password").write_text(self._password)
        self._as = {"cwd": self._home, "env": {"LC_ALL": "C", "TZ": "UTC0"}}
        if is_root:
            nobody = pwd.getpwnam("nobody")
            self._as |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (self._home, secret):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        command = [programs() / "initdb", "-D", self._home / "data", "-U", "foamwright"]
        command += ["-A", "scram-sha-256", f"--pwfile={secret}", "-E", "UTF8", "--no-sync"]
        done = subprocess.run(command, capture_output=True, text=True, **self._as)
        assert done.returncode == 0, done.stderr

    def _answers(self):
        import psycopg

        with contextlib.suppress(psycopg.OperationalError), psycopg.connect(self.url):
            return True
        return False


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Site(contextlib.ExitStack):
    """A gateway and whatever works for it. Attempts make their scratch folders in `scratch`."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.workers = Path(folder), []
        self.scratch = self.folder / "scratch"
        self.scratch.mkdir(parents=True)

    def add_worker(self, **settings):
        folder = self.folder / f"worker{len(self.workers)}"
        worker = Worker(folder, self.gateway, **{"TMPDIR": self.scratch, **settings})
        self.workers.append(self.enter_context(worker))
        return worker


@contextlib.contextmanager
def embedded(folder, problems=(), slots=2, **settings):
    with Site(folder) as site:
        settings = {"workers": slots, "TMPDIR": site.scratch, **settings}
        site.gateway = site.enter_context(Gateway(site.folder / "gateway", problems, **settings))
        yield site


@contextlib.contextmanager
def cluster(folder, problems=(), workers=1, slots=2, host="127.0.0.1", postgres=None, **settings):
    """With both tokens. Given a running `postgres`, it uses a new database in that."""
    with Site(folder) as site:
        site.redis = site.enter_context(Redis(site.folder / "redis", host))
        site.postgres = postgres or site.enter_context(Postgres(site.folder / "postgres"))
        settings = {
            "host": host,
            "broker": site.redis.url,
            "database": site.postgres.new_database(),
            "token": secrets.token_hex(8),
            "worker_token": secrets.token_hex(8),
            **settings,
        }
        site.gateway = site.enter_context(Gateway(site.folder / "gateway", problems, **settings))
        for _ in range(workers):
            site.add_worker(workers=slots)
        yield site
