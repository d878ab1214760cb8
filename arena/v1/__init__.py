"""Generated from proto/arena/v1 by `make proto`. Imports only grpc and protobuf."""
