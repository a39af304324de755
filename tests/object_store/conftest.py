"""SeaweedFS, a real S3 server, on loopback."""

import os
from contextlib import suppress

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from support.processes import Process, free_port
from support.services import program

BUCKET = "corpora"


class S3Server:
    def __init__(self, folder):
        self.folder = folder
        names = [
            f"{part}.port{kind}"
            for part in ("master", "volume", "filer", "s3")
            for kind in ("", ".grpc")
        ]
        ports = set()
        while len(ports) < len(names):
            ports.add(free_port())
        self._ports = dict(zip(names, ports, strict=True))
        self.address = f"127.0.0.1:{self._ports['s3.port']}"
        self.key, self.secret = "the-access-key", "the-secret-key"
        # With these, boto3 asks no other host and reads no file of the user's.
        self.variables = {
            "AWS_ENDPOINT_URL": f"http://{self.address}",
            "AWS_ACCESS_KEY_ID": self.key,
            "AWS_SECRET_ACCESS_KEY": self.secret,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "no_proxy": "127.0.0.1",
        }

    def start(self):
        options = {
            "dir": self.folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.peers": "none",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 64,
            "volume.max": 32,
            "volume.minFreeSpace": 0,
            "s3": "true",
            "s3.port.iceberg": 0,
            **self._ports,
        }
        command = [
            program("weed"),
            "server",
            *(f"-{name}={text}" for name, text in options.items()),
        ]
        self.process = Process(
            command, self.folder / "weed.log", cwd=self.folder, env=self.variables
        )

    def wait_until_ready(self):
        self.client = boto3.Session().client("s3", config=Config(retries={"total_max_attempts": 1}))

        def can_write():
            with suppress(BotoCoreError, ClientError):
                self.client.create_bucket(Bucket=BUCKET)
            with suppress(BotoCoreError, ClientError):
                return self.put("ready", b"yes")

        self.process.wait_until(can_write, "SeaweedFS to start")

    def kill(self):
        self.process.kill()

    def put(self, key, content):
        return self.client.put_object(Bucket=BUCKET, Key=key, Body=content)

    def contents(self, folder):
        listed = self.client.list_objects_v2(Bucket=BUCKET, Prefix=folder).get("Contents", [])
        return {
            key.removeprefix(folder): self.client.get_object(Bucket=BUCKET, Key=key)["Body"].read()
            for key in (entry["Key"] for entry in listed)
        }


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    server = S3Server(tmp_path_factory.mktemp("s3"))
    with pytest.MonkeyPatch.context() as environment:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            environment.delenv(name)
        for name, text in server.variables.items():
            environment.setenv(name, text)
        server.start()
        try:
            server.wait_until_ready()
            yield server
        finally:
            server.kill()
