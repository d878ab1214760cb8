"""`arena check`: plays a bot in an arena of its own, through an `Interceptor`.

May import what the rest of the lab may.
"""

from arena.lab.conformance.checks import CheckResult, Finding, check_bot

__all__ = ["CheckResult", "Finding", "check_bot"]
