"""One module for each kind of file. Each gives a `Table`, and `files.open_table` picks among them."""
