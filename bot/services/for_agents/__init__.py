"""What an agent can do, over HTTP or Kafka. Handlers call `agents`."""
