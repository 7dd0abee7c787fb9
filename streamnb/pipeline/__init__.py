"""The learner and the scorer.

To follow an event, read `loop.py` (batches and checkpoints), `worker.py` (one record) and
`shards.py` (what is saved and restored). Nothing here loads a Kafka client.
"""
