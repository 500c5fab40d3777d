"""The commands of players and staff."""
