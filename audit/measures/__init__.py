"""What can be measured on a case. Each module gives frozen records, and passes no judgement on them."""
