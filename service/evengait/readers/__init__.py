"""Recordings of any accepted format, as timed frames."""

from evengait.readers.reading import ahead, probe, read
from evengait.readers.source import Limits, Probe

__all__ = ["Limits", "Probe", "ahead", "probe", "read"]
