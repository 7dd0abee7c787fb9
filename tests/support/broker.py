"""A real Apache Kafka broker: in a container where Docker runs, else on Java from official jars.

    with start_broker() as broker:
        print(broker.bootstrap)

It listens on loopback only, in plain text and with SASL/SCRAM over TLS, and creates no topic
unasked.
"""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path

import trustme
from confluent_kafka import KafkaException
from confluent_kafka.admin import (
    AdminClient,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

VERSION = "4.3.1"  # also in pom.xml
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "streamnb"

PROPERTIES = """
process.roles=broker,controller
node.id=1
controller.quorum.bootstrap.servers=127.0.0.1:{controller}
controller.listener.names=CONTROLLER
inter.broker.listener.name=PLAINTEXT
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
listeners=PLAINTEXT://{host}:{plain},SASL_SSL://{host}:{secure},CONTROLLER://127.0.0.1:{controller}
advertised.listeners=PLAINTEXT://127.0.0.1:{plain},SASL_SSL://127.0.0.1:{secure}
log.dirs={data}
auto.create.topics.enable=false
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=3000
log.cleaner.backoff.ms=500
log.cleaner.dedupe.buffer.size=8388608
log.index.size.max.bytes=1048576
sasl.enabled.mechanisms=SCRAM-SHA-256
listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config=\
org.apache.kafka.common.security.scram.ScramLoginModule required;
ssl.keystore.type=PEM
ssl.keystore.location={home}/server.pem
"""


class NoBroker(Exception):
    """This machine has neither Docker, nor Java and Maven."""


class Broker:
    """`halt` and `start` may be repeated: the data and the ports stay."""

    def __init__(self, home):
        self.home = home
        self.ports = dict(zip(("plain", "secure", "controller"), free_ports(3), strict=True))
        self.bootstrap = f"127.0.0.1:{self.ports['plain']}"
        self.secure_bootstrap = f"127.0.0.1:{self.ports['secure']}"
        self.cluster_id = uuid.uuid4().hex[:21] + "A"  # 16 bytes in base64
        self.ca_file = home / "ca.pem"
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.ca_file)
        certificate = authority.issue_cert("127.0.0.1")
        (home / "server.pem").write_bytes(pkcs8(certificate))

    def configure(self, **places):
        (self.home / "server.properties").write_text(PROPERTIES.format(**self.ports, **places))

    def admin(self):
        return AdminClient(
            {"bootstrap.servers": self.bootstrap, "log_level": 0, "reconnect.backoff.max.ms": 200}
        )

    def wait_until_ready(self):
        admin, deadline = self.admin(), time.monotonic() + 120
        while True:
            try:
                if admin.list_topics(timeout=1).brokers:
                    return
            except KafkaException:
                pass
            if time.monotonic() > deadline or not self.running():
                raise RuntimeError(f"the broker did not start:\n{self.log()[-4000:]}")

    def restart(self):
        self.halt()
        self.start()

    def add_user(self, name, password):
        """Return the client properties that log this user in at `secure_bootstrap`."""
        scram = ScramCredentialInfo(ScramMechanism.SCRAM_SHA_256, 4096)
        admin = self.admin()
        change = UserScramCredentialUpsertion(name, scram, password.encode())
        admin.alter_user_scram_credentials([change])[name].result()
        return {
            "security.protocol": "SASL_SSL",
            "sasl.mechanism": "SCRAM-SHA-256",
            "sasl.username": name,
            "sasl.password": password,
            "ssl.ca.location": str(self.ca_file),
        }


class JavaBroker(Broker):
    def __init__(self, home, tuned):
        super().__init__(home)
        self.process = None
        # The quick compiler alone starts sooner and leaves more of the CPU to the tests.
        options = [] if tuned else ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
        self.java = ["java", "-Xmx1g", *options, "-cp", f"{download_jars()}/*"]
        self.configure(host="127.0.0.1", home=home, data=home / "data")
        storage = ["kafka.tools.StorageTool", "format", "--standalone", "-t", self.cluster_id]
        run_quietly([*self.java, *storage, "-c", home / "server.properties"])

    def start(self):
        with open(self.home / "broker.log", "ab") as log:
            command = [*self.java, "kafka.Kafka", self.home / "server.properties"]
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        self.wait_until_ready()

    def halt(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    remove = halt

    def running(self):
        return self.process.poll() is None

    def log(self):
        return (self.home / "broker.log").read_text()


class ContainerBroker(Broker):
    def __init__(self, home):
        from testcontainers.core.container import DockerContainer

        super().__init__(home)
        home.chmod(0o755)  # the image does not run as root
        self.configure(host="0.0.0.0", home="/mnt/test", data="/tmp/kafka-data")
        script = (
            "/opt/kafka/bin/kafka-storage.sh format --standalone --ignore-formatted"
            f" -t {self.cluster_id} -c /mnt/test/server.properties"
            " && exec /opt/kafka/bin/kafka-server-start.sh /mnt/test/server.properties"
        )
        self.container = DockerContainer(f"apache/kafka:{VERSION}")
        self.container.with_volume_mapping(str(home), "/mnt/test").with_command(
            ["sh", "-c", script]
        )
        for port in self.ports["plain"], self.ports["secure"]:
            self.container.with_bind_ports(port, ("127.0.0.1", port))
        self.docker = None

    def start(self):
        if self.docker:
            self.docker.start()
        else:
            self.docker = self.container.start().get_wrapped_container()
        self.wait_until_ready()

    def halt(self):
        self.docker.kill()
        self.docker.wait()

    def remove(self):
        if self.docker:
            self.container.stop()

    def running(self):
        self.docker.reload()
        return self.docker.status == "running"

    def log(self):
        return self.docker.logs().decode(errors="replace")


@contextmanager
def start_broker(tuned=False):
    """Run a broker for the length of a `with`. Benchmarks pass `tuned` for Java's full speed."""
    with tempfile.TemporaryDirectory(prefix="streamnb-broker-") as home:
        broker = ContainerBroker(Path(home)) if docker_runs() else JavaBroker(Path(home), tuned)
        try:
            broker.start()
            yield broker
        finally:
            broker.remove()


def docker_runs():
    sockets = [Path("/var/run/docker.sock"), Path.home() / ".docker/run/docker.sock"]
    if not (os.environ.get("DOCKER_HOST") or any(each.exists() for each in sockets)):
        return False
    import docker

    try:
        return docker.from_env(timeout=5).ping()
    except docker.errors.DockerException:
        return False


def download_jars():
    return maven_jars(f"kafka-{VERSION}", Path(__file__).with_name("pom.xml"))


def maven_jars(name, pom, *options):
    """The folder of a pom's jars, which are downloaded once."""
    jars = CACHE / name
    if not shutil.which("java") or not (jars.exists() or shutil.which("mvn")):
        raise NoBroker("no Kafka broker: these tests need Docker, or Java 17 and Maven")
    if not jars.exists():
        import fcntl

        CACHE.mkdir(parents=True, exist_ok=True)
        with open(CACHE / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # parallel test workers download once
            if not jars.exists():
                partial = CACHE / f"{name}.partial"
                copy = ["dependency:copy-dependencies", "-DincludeScope=runtime", *options]
                run_quietly(["mvn", "-B", "-q", "-f", pom, *copy, f"-DoutputDirectory={partial}"])
                partial.rename(jars)
    return jars


def run_quietly(command):
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout[-4000:]}{done.stderr[-4000:]}")


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for each in sockets:
            each.bind(("127.0.0.1", 0))
        return [each.getsockname()[1] for each in sockets]


def pkcs8(certificate):
    """The key and its chain as one PEM file, with the key in the only form Kafka reads."""
    from cryptography.hazmat.primitives import serialization as forms

    key = forms.load_pem_private_key(certificate.private_key_pem.bytes(), None)
    encoded = key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption())
    return encoded + b"".join(pem.bytes() for pem in certificate.cert_chain_pems)
