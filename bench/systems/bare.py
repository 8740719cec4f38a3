"""The bare stack."""

from bench.processes import Command, program
from bench.systems.base import System


class Bare(System):
    name = "bare"

    def command(self) -> Command:
        return program("bare")

    def settings(self) -> dict[str, str]:
        return {**super().settings(), "PORT": str(self.port)}
