"""Looking an install over before agents depend on it. Every fault comes with its remedy."""

from bot.doctor.findings import Finding
from bot.doctor.rounds import examine

__all__ = ["Finding", "examine"]
