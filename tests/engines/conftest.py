import pytest

from tests.engines import spark_session


@pytest.fixture
def client():
    """For the tests' own reading and writing; the adapters bring their clients."""
    return "confluent"


@pytest.fixture
def topic(cluster, name):
    return cluster.ensure_topic(name, 2).name


@pytest.fixture
def settings(broker, topic, tmp_path):
    return {"bootstrap": broker.bootstrap, "input": topic, "state": str(tmp_path / "state")}


@pytest.fixture(scope="session")
def spark_environment():
    pytest.importorskip("pyspark")
    if not spark_session.can_run():
        pytest.skip("Spark needs Java 17, and its Kafka connector needs Maven")
    return spark_session.environment()


@pytest.fixture(scope="session")
def spark(spark_environment):
    from pyspark.sql import SparkSession

    with pytest.MonkeyPatch.context() as patch:
        for name, value in spark_environment.items():
            patch.setenv(name, value)
        session = SparkSession.builder.getOrCreate()
    yield session
    session.stop()
