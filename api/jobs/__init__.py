"""One module for each public function: its arguments, and the report that it returns."""
