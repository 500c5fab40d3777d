"""What an NPC holds: lines, entries, lore and regard; who sees them; and erasing them."""
