"""The whole arena on simulated time, with no sockets: `python -m tests.simulation`.

`world` runs the real parts, `programs` plays the bots, `chaos` acts at random, and `invariants`
says what must hold whatever happens. One seed fixes all of it.
"""
