"""What Timmy costs a game, beside the stock LLM NPC. The model is scripted."""
