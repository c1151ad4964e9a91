"""What can be measured on a model and its tables. Each module gives frozen records, and passes no judgement on them."""
