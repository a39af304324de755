"""The broker and the rate limiter read a Redis URL alike, and some servers are refused."""

import re
import subprocess
import uuid
from contextlib import closing
from types import SimpleNamespace

import pytest
import redis

from support.processes import Process, free_port, run_tokenry
from support.registry import refused
from support.services import program
from tokenry.api.http.rate_limit import RateLimit
from tokenry.registry.jobs.broker import Broker
from tokenry.registry.redis_url import RedisUrl
from tokenry.settings import Settings


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    """A Redis whose certificate is self-signed, and names `localhost` but not 127.0.0.1."""
    folder, port = tmp_path_factory.mktemp("tls"), free_port()
    request = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem "
        "-out ca.pem -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    )
    subprocess.run([program("openssl"), *request.split()], cwd=folder, check=True)
    options = (
        f"--bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no --requirepass hunter2 "
        "--tls-cert-file ca.pem --tls-key-file key.pem --unixsocket redis.sock"
    )
    process = Process([program("redis-server"), *options.split()], folder / "log", cwd=folder)
    process.wait_until(lambda: "Ready to accept" in process.log(), "Redis to start")

    def url(host, query):
        return f"rediss://:hunter2@{host}:{port}/3?{query.format(ca=folder / 'ca.pem')}".rstrip("?")

    client = redis.Redis("127.0.0.1", port, 3, "hunter2", ssl=True, ssl_cert_reqs="none")
    yield SimpleNamespace(url=url, client=client, socket=folder / "redis.sock")
    process.kill()


def connects(tls, url):
    """Whether the broker reached Redis, and whether the rate limiter did."""
    settings, account = Settings(broker_url=url), uuid.uuid4().hex
    RateLimit(settings).spend(account, "1/hour")
    with closing(Broker(settings)) as broker:
        return broker.wake(), bool(tls.client.keys(f"*{account}*"))


@pytest.mark.parametrize(
    ("host", "query", "refusal"),
    [
        ("localhost", "", "signed certificate"),
        ("localhost", "ssl_ca_certs={ca}", None),
        ("127.0.0.1", "ssl_cert_reqs=none", None),
        ("127.0.0.1", "ssl_cert_reqs=CERT_NONE", None),
        ("localhost", "ssl_cert_reqs=required&ssl_ca_certs={ca}", None),
        ("localhost", "ssl_cert_reqs=CERT_REQUIRED&ssl_ca_certs={ca}", None),
        ("localhost", "ssl_cert_reqs=required", "signed certificate"),
        ("localhost", "ssl_cert_reqs=CERT_REQUIRED", "signed certificate"),
        ("127.0.0.1", "ssl_cert_reqs=CERT_REQUIRED&ssl_ca_certs={ca}", "mismatch"),
        ("127.0.0.1", "ssl_ca_certs={ca}", "mismatch"),
        ("127.0.0.1", "ssl_cert_reqs=required&ssl_ca_certs={ca}&ssl_check_hostname=false", None),
    ],
)
def test_both_accept_or_both_refuse_a_certificate(tls, caplog, host, query, refusal):
    assert connects(tls, tls.url(host, query)) == (not refusal, not refusal)
    assert (refusal or "") in caplog.text
    assert "hunter2" not in caplog.text


def test_both_use_a_unix_socket(tls):
    assert connects(tls, f"redis+socket://:hunter2@{tls.socket}?virtual_host=3") == (True, True)


def test_jobs_run_over_a_verified_connection(tls, start_server):
    server = start_server(broker_url=tls.url("localhost", "ssl_ca_certs={ca}"))
    assert server.train("secure", ["low low lower"]) == "secure@1"


@pytest.mark.parametrize(
    ("kind", "options"),
    [("Cluster", "--cluster-enabled yes --cluster-port {bus}"), ("Sentinel", "--sentinel")],
)
def test_a_cluster_or_a_sentinel_is_refused_at_start_by_name(tmp_path, kind, options):
    port, configuration = free_port(), tmp_path / "redis.conf"
    configuration.write_text(f"bind 127.0.0.1\nport {port}\n")
    command = [program("redis-server"), configuration, *options.format(bus=free_port()).split()]
    process = Process(command, tmp_path / "log", cwd=tmp_path)
    try:
        process.wait_until(lambda: re.search("Ready to|Sentinel ID", process.log()), "Redis")
        ended = run_tokenry("worker", data_dir=tmp_path, broker_url=f"redis://127.0.0.1:{port}/3")
    finally:
        process.kill()
    assert ended.returncode == 1
    assert f"Redis {kind} is not supported" in ended.stderr


@pytest.mark.parametrize(
    ("scheme", "kind"),
    [("sentinel", "Sentinel"), ("redis+sentinel", "Sentinel"), ("rediscluster", "Cluster")],
)
def test_their_own_urls_are_refused_by_name(scheme, kind):
    with refused(422, "bad_setting", f"Redis {kind} is not supported"):
        RedisUrl.read(f"{scheme}://127.0.0.1/0")


@pytest.mark.parametrize(
    ("query", "saying"),
    [
        ("ssl_cert_reqs=yes", "ssl_cert_reqs=required, or none"),
        ("ssl_cert_req=required", "Did you mean 'ssl_cert_reqs'"),
        ("connect_timeout=5", "only TLS options"),
        ("ssl_ca_certs=/no/such/file.pem", "path that exists as its ssl_ca_certs"),
    ],
)
def test_a_mistaken_option_is_refused_by_name(query, saying):
    with refused(422, "bad_setting", saying):
        RedisUrl.read(f"rediss://localhost/0?{query}")
