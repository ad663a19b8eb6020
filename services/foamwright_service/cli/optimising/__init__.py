"""What `optimise` and `searches` share: following a search, and handing over what it found."""
