"""What every tensor class stands on: dtypes, devices, errors, the base class and shortcuts."""
