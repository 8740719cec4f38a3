"""A guided test of what the simulator can only assume about Slack, for a workspace's owner."""
