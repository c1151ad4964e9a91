"""What the measurements mean. Every `finding.rule` in a module of this package is applied, by being here."""
