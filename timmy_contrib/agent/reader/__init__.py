"""What a new line means, for working memory, long-term facts and corrections alike."""
