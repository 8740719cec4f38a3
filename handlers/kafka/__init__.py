"""Requests that come on Kafka topics. Only a server with SIGNOFF_KAFKA_BROKERS imports this."""
