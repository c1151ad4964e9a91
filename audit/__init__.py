"""The claims applied to one fitted model and its data. To run an audit, call `treelemma.audit_model`.

This package is that function's machinery: `facts.gather` takes the `measures` of a `case.Case`, and the rules in
`findings` say which of them matter.
"""
