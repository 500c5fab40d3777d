"""The Evennia side: hearing, answering, upkeep and commands."""
