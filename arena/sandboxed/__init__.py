"""Plays strangers' bots in the sandbox: `bots` is the end outside, and `inside` the other.

May import the SDK and all below it.
"""
