"""Where claims came from and what they rest on. Origin is never evidence: verdicts are only read here."""
