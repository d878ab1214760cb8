"""The one referee: clocks, fair seeds, deals and matches. Imports only the engine, and does no I/O.

A message and the time go in; the messages to send come out.
"""
