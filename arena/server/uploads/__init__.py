"""The arena's side of runners: `fleet` keeps uploads online, over a `link` to each runner."""
