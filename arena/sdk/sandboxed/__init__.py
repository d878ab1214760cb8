"""A bot that plays from inside a sandbox: `proxy` is the end outside, and `inside` the other."""
