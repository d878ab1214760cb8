"""What the commands share: options, printing and Ctrl-C."""
