import http.server
import ssl
import subprocess
import threading

import pytest
from kombu.exceptions import OperationalError

import foamwright
from foamwright_service.worker.broker import celery_app
from tests.support import servers


def self_signed(folder):
    certificate, key = folder / "certificate", folder / "key"
    command = [servers.programs() / "openssl", "req", "-x509", "-newkey", "ed25519", "-nodes"]
    command += ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    subprocess.run([*command, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    return certificate, key


def test_a_rediss_broker_must_show_a_trusted_certificate_for_its_name(tmp_path, monkeypatch):
    (certificate, key), port = self_signed(tmp_path), servers.free_port()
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


def test_the_client_trusts_the_named_authority_on_loopback_too(tmp_path, monkeypatch):
    certificate, key = self_signed(tmp_path)

    class NoProblems(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"problems": [], "broken": {}}')

    def problems():
        with foamwright.connect(f"https://localhost:{server.server_port}", patience_s=0) as client:
            return client.problems()

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with http.server.HTTPServer(("127.0.0.1", 0), NoProblems) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            with pytest.raises(foamwright.Unreachable):
                problems()
            monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
            assert problems() == []
        finally:
            server.shutdown()
