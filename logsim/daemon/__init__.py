"""The loop that drives the stages from Kafka, and writes the output topic."""
