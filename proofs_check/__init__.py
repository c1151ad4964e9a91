"""Who checks: provers, bounds, properties, conformance laws and provenance."""
