"""What `audit` and `clean` share: the pass over a source, and the parts of its report."""
