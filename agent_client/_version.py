"""The version of both the server and the SDK."""

VERSION = "0.2.0"
