import subprocess

import pytest
from kombu.exceptions import OperationalError

from foamwright_service.worker.broker import celery_app
from tests.support import servers


def test_a_rediss_broker_must_show_a_trusted_certificate_for_its_name(tmp_path, monkeypatch):
    certificate, key, port = tmp_path / "certificate", tmp_path / "key", servers.free_port()
    command = [servers.programs() / "openssl", "req", "-x509", "-newkey", "ed25519", "-nodes"]
    command += ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    subprocess.run([*command, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = {"port": port, "cert-file": certificate, "key-file": key, "auth-clients": "no"}

    def connect(host, query=""):
        url = f"{redis.url.partition('@')[0].replace('redis', 'rediss')}@{host}:{port}/0{query}"
        with celery_app(url) as app, app.connection_for_write() as connection:
            return connection.ensure_connection(max_retries=0).connected

    with servers.Redis(tmp_path, options={f"tls-{k}": v for k, v in tls.items()}) as redis:
        with pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
            connect("localhost")
        assert connect("localhost", f"?ssl_ca_certs={certificate}")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert connect("localhost")
        with pytest.raises(OperationalError, match="mismatch"):
            connect("127.0.0.1")
