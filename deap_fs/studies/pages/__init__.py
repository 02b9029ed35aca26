"""What each kind of study shows: its `page_of` makes the plain tables and the words for `report`."""
