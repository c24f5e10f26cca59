"""Results for people to read: the table in a terminal, and the HTML report."""
