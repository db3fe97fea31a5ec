"""Who is calling, and what GitHub lets them do."""
