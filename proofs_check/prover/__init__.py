"""The trusted path from a proof's steps to solver queries: lowering, instantiation, encoding, solving."""
