# docker compose up --build                        Kafka, a feeder, a learner, a scorer, a dashboard
# docker compose up --scale learner=2 --scale scorer=2
# docker compose run --rm learner inspect          what has been learned so far
#
# From the host, the broker is at localhost:9092 and the dashboard at http://localhost:8750. It asks
# for a password, under any user name: STREAMNB_TOKEN if you have set it, else only-on-this-machine.

x-streamnb: &streamnb
  build: .
  environment:
    STREAMNB_CONFIG: /config/compose.toml
  volumes:
    - ./config:/config:ro
  depends_on:
    kafka:
      condition: service_healthy

services:
  kafka:
    image: apache/kafka:4.3.1
    ports:
      - "127.0.0.1:9092:9092"
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://localhost:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: /opt/kafka/bin/kafka-topics.sh --bootstrap-server localhost:19092 --list
      interval: 10s
      timeout: 20s
      retries: 12

  feeder:
    <<: *streamnb
    command: feed /opt/shuttle.csv.gz

  # These stop if the feeder has not yet created the input, and are then started again.
  learner:
    <<: *streamnb
    command: learn
    restart: on-failure

  scorer:
    <<: *streamnb
    command: score
    restart: on-failure

  # Its port is open to this machine only, as the broker's is. Set a token before you widen it.
  dashboard:
    <<: *streamnb
    command: dashboard --host 0.0.0.0 --port 8750 --allowed-hosts dashboard
    environment:
      STREAMNB_CONFIG: /config/compose.toml
      STREAMNB_TOKEN: ${STREAMNB_TOKEN:-only-on-this-machine}
    ports:
      - "127.0.0.1:8750:8750"
    restart: on-failure

volumes:
  kafka:
