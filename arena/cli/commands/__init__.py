"""A folder for each heading of `arena --help`. A module is named after its main command."""
