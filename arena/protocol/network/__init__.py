"""What both ends of a connection agree on: addresses, streams, the handshake and rates."""
