"""Where work is done: `mapping` spreads it over cores or Ray, and `over_grpc` needs an arena."""
