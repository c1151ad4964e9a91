"""The claims applied to one fitted model and its data. To run an audit, call `treelemma.audit_model`.

This package is that function's machinery: `measurements.measure` takes the `measures` of some `inputs`, and the
rules in `findings` say which of them matter.
"""
