"""What Timmy needs of Evennia itself: its threads, markup, locks and objects."""
