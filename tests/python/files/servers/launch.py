"""Starts and stops the servers that `make test-remote` installs. They listen on loopback only."""

import contextlib
import getpass
import math
import os
import socket
import socketserver
import subprocess
import threading
import time
from pathlib import Path

LOOPBACK = "127.0.0.1"
KEY, SECRET = "test-key", "test-secret"
START_SECONDS = 120


@contextlib.contextmanager
def running(command, log, **options):
    with log.open("w") as output:
        options = {"stdout": output, "stderr": output, **options}
        with subprocess.Popen(command, text=True, **options) as process:
            try:
                yield process
            finally:
                process.kill()


def free_port():
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


def write_certificate(folder):
    subject = ["-subj", f"/CN={LOOPBACK}", "-addext", f"subjectAltName=IP:{LOOPBACK}"]
    files = ["-keyout", folder / "private.key", "-out", folder / "public.crt"]
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, *files]
    subprocess.run(command, check=True, capture_output=True)


@contextlib.contextmanager
def minio(installed, folder):
    """Yields the port. It speaks HTTPS if `folder` holds a certificate."""
    port = free_port()
    settings = {
        "HOME": str(folder),
        "MINIO_ROOT_USER": KEY,
        "MINIO_ROOT_PASSWORD": SECRET,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
        "MINIO_CALLHOME_ENABLE": "off",
    }
    options = ["--address", f"{LOOPBACK}:{port}", "--certs-dir", folder]
    log = folder / "log"
    with running(
        [installed / "minio", "server", *options, folder / "data"], log, env=settings
    ) as process:
        deadline = time.monotonic() + START_SECONDS
        while "API:" not in log.read_text():
            assert process.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield port


class Hdfs:
    def __init__(self, process, log):
        self._process = process
        self._log = log
        port, web_port = self._answer().split(",")
        self.address = f"hdfs://{LOOPBACK}:{port}"
        self.web_address = f"webhdfs://{getpass.getuser()}@{LOOPBACK}:{web_port}"

    def tell_data_node(self, command):
        print(command, file=self._process.stdin, flush=True)
        self._answer()

    def _answer(self):
        deadline = threading.Timer(START_SECONDS, self._process.kill)
        deadline.start()
        try:
            for line in self._process.stdout:
                if line.startswith("ready"):
                    return line.split()[-1]
        finally:
            deadline.cancel()
        raise RuntimeError(self._log.read_text())


@contextlib.contextmanager
def hdfs(installed, folder):
    classpath = (installed / "classpath").read_text()
    flags = ["-Xmx512m", "-XX:TieredStopAtLevel=1", "-Djava.net.preferIPv4Stack=true"]
    flags.append("--add-opens=java.base/java.lang=ALL-UNNAMED")  # For the library behind WebHDFS.
    command = ["java", *flags, Path(__file__).with_name("Hdfs.java"), folder / "data"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    log = folder / "log"
    with running(
        command, log, cwd=folder, env={**os.environ, "CLASSPATH": classpath}, **pipes
    ) as process:
        yield Hdfs(process, log)


@contextlib.contextmanager
def serving(server):
    """Runs one of `socketserver`'s servers in a thread, and yields its port."""
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def failing_link(port, budget, mends=False):
    """A way to `port` that is lost after `budget` bytes: for good, unless it `mends`."""

    def carry(source, target):
        nonlocal budget
        with contextlib.suppress(OSError):
            while budget > 0 and (data := source.recv(1 << 16)):
                budget -= len(data)
                target.sendall(data)
        for end in (source, target):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def connect(client, *_):
        nonlocal budget
        if mends and budget <= 0:
            budget = math.inf
        with socket.create_connection((LOOPBACK, port)) as server:
            threading.Thread(target=carry, args=(server, client), daemon=True).start()
            carry(client, server)

    link = socketserver.ThreadingTCPServer((LOOPBACK, 0), connect)
    link.daemon_threads = True
    return serving(link)
